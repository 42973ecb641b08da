import type { NodeRef } from '../../model/facts.js';
import type { Version } from '../../model/version.js';
import { Apt } from '../../remote/apt.js';
import type { Step } from '../step.js';

/** Downloads every hop's packages. The node's own package source, lists and holds stay as they are. */
export function stagePackages(step: Step, { node, versions }: { node: NodeRef; versions: Version[] }): Promise<void> {
  return step.runJob(node, 'Downloading packages', async () =>
    (await Apt.on(step.cluster.host(node))).stageScript(versions),
  );
}
