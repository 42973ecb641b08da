import { configurationAt } from '../../model/cluster/configuration.js';
import { isControlPlane, type NodeRef, refOf } from '../../model/cluster/node.js';
import { COMPONENTS, hostPathOf, type StaticPod } from '../../model/cluster/static-pod.js';
import { Fault, known, observe, type Refusal } from '../../model/fault.js';
import { hasExpired, kubeletIsLockedOut, refuseRenewal } from '../../model/maintenance/upkeep.js';
import { listed } from '../../model/text.js';
import { imageVersion, releaseIn, type Version } from '../../model/versions/version.js';
import { servesCertificate } from '../../remote/host/certificates.js';
import { readHost, readKubeletVersion, readManifests } from '../../remote/host/facts.js';
import { script } from '../../remote/host/script.js';
import { readUpkeep } from '../../remote/host/upkeep.js';
import { Backup } from '../../store/backups.js';
import { workName } from '../backup/restore-member.js';
import { waitForControlPlanes, waitForKubelet, waitForStaticPods } from '../cluster/health.js';
import { discoverNodes } from '../preflight/discover.js';
import { MINUTE, type Step } from '../runtime/step.js';
import { handOverLeadership, restartVariables } from '../upgrade/before-restart.js';

interface OnNode {
  node: NodeRef;
  hopVersion: Version;
}

export interface Renewal {
  version: Version;
  controlPlanes: NodeRef[];
  /** Those with a certificate that has expired already. */
  expired: NodeRef[];
  refusal?: Refusal;
}

/** It changes nothing, and works with the API down. */
export async function planRenewal(step: Step): Promise<Renewal> {
  const { cluster } = step;
  cluster.controlPlanes = [];
  const discovery = await observe(() => discoverNodes(cluster));
  const controlPlanes = discovery.ok ? [...cluster.controlPlanes] : await withoutApi(step);
  const readings = await Promise.all(
    controlPlanes.map(async (node) => {
      const [upkeep, manifests] = await Promise.all([
        readUpkeep(cluster.host(node)),
        readManifests(cluster.host(node)),
      ]);
      return { node, upkeep, manifests, refusal: refuseRenewal(node.name, upkeep, manifests.etcd !== undefined) };
    }),
  );
  const expired = readings.filter(({ upkeep }) => hasExpired(upkeep)).map(({ node }) => node);
  if (!discovery.ok && expired.length === 0) throw Fault.from(discovery.fault);
  if (expired.length > 0) step.log.remark(`Certificates had expired on ${listed(expired.map(({ name }) => name))}.`);
  const version = imageVersion(readings[0]?.manifests['kube-apiserver']?.image) ?? '';
  return { version, controlPlanes, expired, refusal: readings.find(({ refusal }) => refusal)?.refusal };
}

/** The fleet file's hosts, and the last backup's control planes. A kubelet's certificate has its Node's name. */
async function withoutApi({ cluster, request }: Step): Promise<NodeRef[]> {
  const saved = (await Backup.list(request.store, cluster.spec.name, () => {})).at(-1)?.nodes ?? [];
  const found = new Map<string, NodeRef>();
  const authorities = new Set<string>();
  for (const candidate of [...cluster.seeds, ...saved.filter(isControlPlane).map(refOf)]) {
    const upkeep = known(await observe(() => readUpkeep(cluster.host(candidate))));
    const name = upkeep?.kubeletCertificate?.commonName.replace('system:node:', '');
    if (upkeep?.certificatesDir === undefined || name === undefined || found.has(name)) continue;
    // An address in an old backup may be another cluster's by now.
    const [authority = ''] = await cluster.host(candidate).readFiles([`${upkeep.certificatesDir}/ca.crt`]);
    if (authorities.size > 0 && !authorities.has(authority)) continue;
    authorities.add(authority);
    found.set(name, { name, address: candidate.address, role: 'control-plane' });
  }
  return [...found.values()];
}

export async function renewCertificates(step: Step, { node }: OnNode): Promise<void> {
  const host = step.cluster.host(node);
  const { certificatesDir: FOLDER = '' } = await readUpkeep(host);
  await step.runJob(node, 'kubeadm certs renew', () =>
    script('renew-certificates', { WORK: workName(step, 'certificates'), FOLDER }),
  );
  await step.cluster.disconnect();
  const upkeep = await readUpkeep(host);
  const [first] = upkeep.certificates.toSorted((a, b) => a.notAfter - b.notAfter);
  if (hasExpired(upkeep)) {
    const message = `kubeadm reported success on ${node.name}, but ${first?.path} has still expired.`;
    throw new Fault('verification', message, 'Have its own CA issue another, and retry.');
  }
  if (first)
    step.log.line(
      `The first to expire is now ${first.path}, on ${new Date(first.notAfter).toISOString().slice(0, 10)}.`,
    );
  // With an expired certificate, the kubelet would exit at its restart and start no static pod.
  if (kubeletIsLockedOut(upkeep)) await issueToKubelet(step, node, node);
}

/** `isDown`: its certificates had expired, so there is no service to keep up. */
export async function restartControlPlane(
  step: Step,
  { node, isDown = false }: OnNode & { isDown?: boolean },
): Promise<void> {
  const { cluster } = step;
  const manifests = await readManifests(cluster.host(node));
  const api = manifests['kube-apiserver']?.flags;
  await step.runJob(node, 'Restarting the control plane', async () => {
    const others = cluster.controlPlanes.filter(({ name }) => name !== node.name);
    if (!isDown) await waitForControlPlanes(step, others);
    if (!isDown) await handOverLeadership(step, node);
    return script('restart-control-plane', {
      COMPONENTS: COMPONENTS.filter((component) => manifests[component]),
      IS_DOWN: isDown,
      ADDRESS: api?.['advertise-address'] ?? '127.0.0.1',
      PORT: api?.['secure-port'] ?? '6443',
      ...(await restartVariables(step, node)),
      ...(isDown && { IS_ONLY_CONTROL_PLANE: false, UNIQUE_HOSTNAME: false }),
    });
  });
  await waitForStaticPods(step, node);

  const ports = [
    ...portsOf(
      manifests['kube-apiserver'],
      'tls-cert-file',
      `https://${hostIn(api?.['advertise-address'])}:${api?.['secure-port'] ?? 6443}`,
    ),
    ...portsOf(manifests.etcd, 'cert-file', manifests.etcd?.flags['advertise-client-urls']),
    ...portsOf(manifests.etcd, 'peer-cert-file', manifests.etcd?.flags['initial-advertise-peer-urls']),
  ];
  const wait = {
    what: 'each port to serve its new certificate',
    timeoutMs: MINUTE,
    remedy: 'See what else listens there.',
  };
  await step.waitFor(wait, async () => {
    for (const { address, port, path } of ports)
      if (!(await servesCertificate(cluster.host(node), address, port, path)))
        return `Port ${port} does not serve ${path}.`;
    return undefined;
  });
  step.log.line(`The ports ${listed(ports.map(({ port }) => String(port)))} serve the new certificates.`);
}

function hostIn(address = '127.0.0.1'): string {
  return address.includes(':') ? `[${address}]` : address;
}

function portsOf(
  pod: StaticPod | undefined,
  flag: string,
  urls = '',
): { address: string; port: number; path: string }[] {
  const path = pod && hostPathOf(pod, pod.flags[flag] ?? '');
  const secure = urls
    .split(',')
    .filter((url) => url.startsWith('https:'))
    .map((url) => new URL(url));
  return path
    ? secure.map(({ hostname, port }) => ({
        address: hostname.replace(/^\[|]$/g, ''),
        port: Number(port || 443),
        path,
      }))
    : [];
}

/** A kubelet renews its own certificate, unless that ran out while it could not. */
export async function renewKubelet(step: Step, { node }: OnNode): Promise<void> {
  const { cluster } = step;
  const host = cluster.host(node);
  const isLockedOut = kubeletIsLockedOut(await readUpkeep(host));
  if (isLockedOut) await issueToKubelet(step, cluster.firstControlPlane(), node);
  else if (!(await step.hasStartedJob(node, 'restart')) && (await cluster.api.node(node.name)).ready) return;
  await step.runJob(node, 'Restarting the kubelet', () => script('kubelet-restart'), 'restart');
  await waitForKubelet(step, node, await readKubeletVersion(host, cluster.spec.packages.source));
}

/** The key goes from host to host as a stream, and so is in no script and no record. */
async function issueToKubelet({ cluster, log }: Step, issuer: NodeRef, node: NodeRef): Promise<void> {
  const host = cluster.host(issuer);
  const [{ certificatesDir }, { facts }] = await Promise.all([readUpkeep(host), readHost(host)]);
  const text = JSON.stringify({ kind: 'ClusterConfiguration', certificatesDir });
  const CONFIGURATION = configurationAt({ text }, releaseIn(facts.packages.installed.kubeadm) ?? '');
  const certificate = host.download(script('kubelet-certificate', { NODE: node.name, CONFIGURATION }));
  await cluster
    .host(node)
    .upload(script('receive-kubelet-certificate'), certificate, "Replacing the kubelet's certificate");
  log.line("Replaced the kubelet's certificate, which had expired.");
}
