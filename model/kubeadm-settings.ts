import { load } from 'js-yaml';
import { z } from 'zod';
import type { ClusterConfiguration } from './cluster-configuration.js';
import { plainFields } from './kubelet.js';
import { type Component, cleanPath } from './static-pod.js';

export const KUBEADM_CONFIG_MAP = 'the ConfigMap kube-system/kubeadm-config';

// v1beta4 has a list, v1beta3 a map.
const extraArgs = z
  .union([
    z.array(z.object({ name: z.string(), value: z.coerce.string() })),
    z.unknown().transform((map) => Object.entries(plainFields(map)).map(([name, value]) => ({ name, value }))),
  ])
  .default([]);
const text = z.string().catch('');
const component = z.object({ extraArgs, imageTag: text }).catch({ extraArgs: [], imageTag: '' });
const schema = z.object({
  apiServer: component,
  controllerManager: component,
  scheduler: component,
  etcd: z.object({ local: component }).optional().catch(undefined),
  featureGates: z.unknown().optional(),
  certificatesDir: text,
  controlPlaneEndpoint: text,
  imageRepository: text,
});

/** What the checks read from a ClusterConfiguration. */
export interface KubeadmSettings {
  extraArgs: Record<Component, { name: string; value: string }[]>;
  gates: Record<string, string>;
  etcdTag?: string;
  certificatesDir: string;
  controlPlaneEndpoint?: string;
  imageRepository: string;
}

export function kubeadmSettings(configuration: ClusterConfiguration): KubeadmSettings {
  const parsed = schema.parse(load(configuration.text));
  return {
    extraArgs: {
      etcd: parsed.etcd?.local.extraArgs ?? [],
      'kube-apiserver': parsed.apiServer.extraArgs,
      'kube-controller-manager': parsed.controllerManager.extraArgs,
      'kube-scheduler': parsed.scheduler.extraArgs,
    },
    gates: plainFields(parsed.featureGates),
    etcdTag: parsed.etcd?.local.imageTag || undefined,
    certificatesDir: cleanPath(parsed.certificatesDir || '/etc/kubernetes/pki'),
    controlPlaneEndpoint: parsed.controlPlaneEndpoint || undefined,
    imageRepository: parsed.imageRepository || 'registry.k8s.io',
  };
}
