import { WEB_ADDRESS } from '../addresses.js';
import { IMAGE_REPOSITORY, WEB_IMAGE } from '../build/images.js';
import type { Kubectl } from './kubectl.js';

export const WEB_REPLICAS = 2;

const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane';
const labels = { app: 'web' };
const selector = { matchLabels: labels };
const metadata = { name: 'web', namespace: 'default', labels };

// As PID 1, httpd would ignore SIGTERM.
const SERVE = `echo ok >/tmp/index.html; echo ok >/tmp/ready; trap exit TERM
/bin/busybox httpd -f -vv -p 8080 -h /tmp 2>/tmp/log & wait`;

// Keeps serving until no request has come for 3 s. A fixed pause is too short when the controller manager or
// kube-proxy is restarting, as both do during an upgrade, and so is late to drop the endpoint.
const WAIT_FOR_QUIET = `count() { /bin/busybox grep -c 'url:/$' /tmp/log; }
until seen=$(count); /bin/busybox sleep 3; [ "$seen" = "$(count)" ]; do :; done`;

const container = {
  name: 'web',
  image: `${IMAGE_REPOSITORY}/${WEB_IMAGE}`,
  command: ['/bin/sh', '-c', SERVE],
  ports: [{ containerPort: 8080 }],
  readinessProbe: { httpGet: { path: '/ready', port: 8080 }, periodSeconds: 2, timeoutSeconds: 5, failureThreshold: 5 },
  lifecycle: { preStop: { exec: { command: ['/bin/sh', '-c', WAIT_FOR_QUIET] } } },
};

// Only preferences: the replicas keep apart and on workers, yet both fit on any one node during a drain.
const placement = {
  tolerations: [{ key: CONTROL_PLANE, operator: 'Exists', effect: 'NoSchedule' }],
  topologySpreadConstraints: [
    { maxSkew: 1, topologyKey: 'kubernetes.io/hostname', whenUnsatisfiable: 'ScheduleAnyway', labelSelector: selector },
  ],
  affinity: {
    podAntiAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 100, podAffinityTerm: { topologyKey: 'kubernetes.io/hostname', labelSelector: selector } },
      ],
    },
    nodeAffinity: {
      preferredDuringSchedulingIgnoredDuringExecution: [
        { weight: 1, preference: { matchExpressions: [{ key: CONTROL_PLANE, operator: 'DoesNotExist' }] } },
      ],
    },
  },
};

const items = [
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata,
    spec: {
      replicas: WEB_REPLICAS,
      selector,
      template: {
        metadata: { labels },
        spec: { ...placement, terminationGracePeriodSeconds: 60, containers: [container] },
      },
    },
  },
  {
    apiVersion: 'v1',
    kind: 'Service',
    metadata,
    spec: { clusterIP: WEB_ADDRESS, selector: labels, ports: [{ port: 80, targetPort: 8080 }] },
  },
  { apiVersion: 'policy/v1', kind: 'PodDisruptionBudget', metadata, spec: { minAvailable: 1, selector } },
];

export async function deployWeb(kubectl: Kubectl): Promise<void> {
  await kubectl.run(['apply', '--validate=false', '-f', '-'], {
    stdin: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
  });
}
