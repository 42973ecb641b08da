// The facts of a stock 1+1 lab cluster at 1.31.4, written out after its files. They are not a recording.
import { parseClusterConfiguration } from '../../model/cluster-configuration.js';
import {
  KUBEADM_FLAGS_FILE,
  KUBELET_CONFIG_FILE,
  KUBELET_CONFIG_MAP,
  parseKubeletConfig,
} from '../../model/kubelet.js';
import { COMPONENTS } from '../../model/static-pod.js';

const NOW = Date.UTC(2026, 0, 1);
const YEAR = 365 * 86_400_000;
const KUBELET =
  'cgroupDriver: cgroupfs\nfailSwapOn: false\nrotateCertificates: true\nevictionHard: {nodefs.available: 0%}\n';
const TAINT = { key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' };

const ok = (value) => ({ ok: true, value });
const certificate = (path, commonName, authority = false) => ({
  path,
  commonName,
  authority,
  notBefore: NOW - 1000,
  notAfter: NOW + YEAR,
});

function node(name, role, manifests = {}) {
  const disk = { mount: '/', freeBytes: 50 * 2 ** 30 };
  const packages = {
    installed: { kubeadm: '1.31.4-1.1', kubelet: '1.31.4-1.1' },
    holds: [],
    source: { path: 'kubernetes.list' },
  };
  const disks = { staging: disk, binaries: disk, images: disk, kubeadmBackups: disk };
  const host = ok({ machineId: name, addresses: [], missingTools: [], packages, manifests, disks });
  return {
    name,
    role,
    kubeletVersion: '1.31.4',
    ready: true,
    cordoned: false,
    pressures: [],
    machineId: name,
    runtime: 'containerd://1.7.24',
    host,
    offers: {},
  };
}

function host(name, certificates) {
  const pem = '/var/lib/kubelet/pki/kubelet-client-current.pem';
  const own = {
    'hostname-override': name,
    'container-runtime-endpoint': 'unix:///run/containerd/containerd.sock',
    'pod-infra-container-image': 'registry.k8s.io/pause:3.10',
  };
  return ok({
    hostname: `host-${name}`,
    kernel: '6.1.0',
    cgroupVersion: 1,
    swapDevices: [],
    clock: { now: NOW, leastAhead: -50, mostAhead: 50 },
    kubelet: {
      unitState: 'enabled',
      binary: '/usr/bin/kubelet',
      flags: [
        { name: 'config', value: KUBELET_CONFIG_FILE, source: '10-kubeadm.conf:3' },
        ...Object.entries(own).map(([name, value]) => ({ name, value, source: `${KUBEADM_FLAGS_FILE}:1` })),
      ],
      changedFlags: [],
      missingEnvironmentFiles: [],
      configs: [parseKubeletConfig(KUBELET_CONFIG_FILE, KUBELET)],
      checkpoints: { cpu: 'none', memory: 'None' },
      credentials: {
        path: '/etc/kubernetes/kubelet.conf',
        exists: true,
        certificateFile: pem,
        certificate: certificate(pem, `system:node:${name}`),
      },
    },
    kubeadmPath: '/usr/bin/kubeadm',
    runtime: { socket: '/run/containerd/containerd.sock', socketExists: true, systemdCgroup: false },
    staticPodFiles: [],
    missingFiles: [],
    certificates,
    keylessAuthorities: [],
    apt: { unfinished: [], repairPending: false, unsigned: false },
    filesystemBytes: { '/': 100 * 2 ** 30 },
    kubeadmBackupBytes: 0,
  });
}

function pod(namespace, name, node, more) {
  const placement = {
    tolerations: [TAINT],
    avoids: [],
    hostPorts: [],
    requests: { pods: 1 },
    priority: 0,
    boundVolumes: [],
  };
  return { namespace, name, node, labels: {}, running: true, ready: true, ...placement, ...more };
}

const manifests = Object.fromEntries(
  COMPONENTS.map((name) => [
    name,
    {
      image: `registry.k8s.io/${name}:${name === 'etcd' ? '3.5.15-0' : 'v1.31.4'}`,
      flags: name === 'etcd' ? { 'experimental-initial-corrupt-check': 'true' } : {},
      mounts: [],
    },
  ]),
);
const web = { labels: { app: 'web' }, controller: { kind: 'ReplicaSet', name: 'web' } };

export const STOCK_FACTS = {
  spec: { name: 'lab', via: [], nodes: {}, controlPlane: {}, drain: {}, fix: [], ignore: [] },
  configuration: parseClusterConfiguration('kubernetesVersion: v1.31.4\napiServer: {}\netcd: {local: {}}\n'),
  addons: { kubeProxy: 'registry.k8s.io/kube-proxy:v1.31.4' },
  nodes: [
    {
      ...node('cp1', 'control-plane', manifests),
      apiServer: ok({ version: '1.31.4', failing: [] }),
      etcd: ok({
        clusterId: '1',
        memberId: '2',
        version: '3.5.16',
        databaseBytes: 2 ** 21,
        leader: '2',
        errors: [],
        members: [{ id: '2', name: 'cp1', peerUrls: [] }],
      }),
    },
    node('w1', 'worker'),
  ],
  readiness: {
    hosts: { cp1: host('cp1', [certificate('/etc/kubernetes/pki/ca.crt', 'kubernetes', true)]), w1: host('w1', []) },
    settings: ok({ kubelet: parseKubeletConfig(KUBELET_CONFIG_MAP, KUBELET), kubeProxyGates: {} }),
    targets: ok({}),
    workloads: ok({
      nodes: ['cp1', 'w1'].map((name) => ({
        name,
        labels: { 'kubernetes.io/hostname': name },
        taints: name === 'cp1' ? [TAINT] : [],
        allocatable: { cpu: 2, pods: 110 },
        open: true,
      })),
      pods: [
        ...COMPONENTS.map((name) => pod('kube-system', `${name}-cp1`, 'cp1', { mirror: true })),
        pod('default', 'web-a', 'cp1', web),
        pod('default', 'web-b', 'w1', web),
      ],
      budgets: [
        {
          namespace: 'default',
          name: 'web',
          selector: { matchLabels: web.labels },
          minAvailable: 1,
          status: { expectedPods: 2, currentHealthy: 2, desiredHealthy: 1, disruptionsAllowed: 1 },
        },
      ],
      daemonSets: [],
    }),
    admission: ok({ refusals: [], untried: 0, gatekeepers: [] }),
    apiUse: { cp1: ok({ uptimeSeconds: 9999, deprecated: [] }) },
    helmReleases: ok([]),
  },
};
