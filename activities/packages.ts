import { type NodeRef, PACKAGES } from '../model/facts.js';
import { Fault } from '../model/fault.js';
import { Apt, type PackageVersions } from '../remote/apt.js';
import type { Host } from '../remote/host.js';
import type { Step } from './step.js';

/** Installs packages in a detached command, and then looks whether they are there. */
export async function installPackages(
  step: Step,
  node: NodeRef,
  versions: PackageVersions,
  sourceMinor: number | undefined,
): Promise<void> {
  const host = step.cluster.host(node);
  const prepare = async (): Promise<string> => (await Apt.on(host)).installScript(versions, sourceMinor);
  await step.runJob(node, 'Installing packages', prepare, 'install');
  await verifyPackages(host, versions);
}

export async function verifyPackages(host: Host, versions: PackageVersions): Promise<void> {
  const { installed } = await Apt.on(host);
  const wrong = PACKAGES.find((name) => versions[name] && installed[name] && installed[name] !== versions[name]);
  if (wrong === undefined) return;
  const message = `apt reported success on ${host.name}, but ${wrong} is at ${installed[wrong]}, not ${versions[wrong]}.`;
  throw new Fault('verification', message, 'Check whether something else manages these packages.');
}
