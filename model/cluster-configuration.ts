import { dump, load } from 'js-yaml';
import { z } from 'zod';
import { Fault } from './fault.js';
import { cleanPath } from './static-pod.js';
import { releaseIn, type Version } from './version.js';

// v1beta3 has a map, v1beta4 a list.
const extraArgs = z.union([z.array(z.object({ name: z.string() })), z.record(z.string(), z.unknown())]).nullish();

const schema = z.object({
  kubernetesVersion: z.string(),
  etcd: z.object({ local: z.object({ dataDir: z.string().nullish(), extraArgs }).nullish() }).nullish(),
});

/** kubeadm's ClusterConfiguration, from the ConfigMap `kubeadm-config`. */
export interface ClusterConfiguration {
  text: string;
  version: Version;
  /** Where kubeadm believes that etcd's data is, on every control plane. */
  etcdDataDir: string;
  etcdExtraArgs: string[];
}

export function parseClusterConfiguration(text: string | undefined): ClusterConfiguration {
  const parsed = schema.safeParse(tryLoad(text ?? ''));
  const version = releaseIn(parsed.data?.kubernetesVersion);
  if (!parsed.success || text === undefined || version === undefined) {
    throw new Fault(
      'api',
      'The ConfigMap kube-system/kubeadm-config is missing, or holds no valid ClusterConfiguration.',
      'kubeferry upgrades clusters that kubeadm built. Repair it with `kubeadm init phase upload-config kubeadm`.',
    );
  }
  const local = parsed.data.etcd?.local;
  const args = local?.extraArgs ?? [];
  return {
    text,
    version,
    etcdDataDir: cleanPath(local?.dataDir || '/var/lib/etcd'),
    etcdExtraArgs: Array.isArray(args) ? args.map(({ name }) => name) : Object.keys(args),
  };
}

function tryLoad(text: string): unknown {
  try {
    return load(text);
  } catch {
    return undefined;
  }
}

/** The configuration as it will be at another version, to ask that version's kubeadm about it. */
export function configurationAt({ text }: ClusterConfiguration, version: Version): string {
  return dump({ ...(load(text) as object), kubernetesVersion: `v${version}` });
}
