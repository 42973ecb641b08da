import type { Check } from '../finding.js';
import { admissionPlugins } from './admission-plugins.js';
import { apiEndpoint } from './api-endpoint.js';
import { autoscaler } from './autoscaler.js';
import { certificates } from './certificates.js';
import { cgroups } from './cgroups.js';
import { clockSkew } from './clock-skew.js';
import { clusterApi } from './cluster-api.js';
import { containerRuntime } from './container-runtime.js';
import { diskPressure } from './disk-pressure.js';
import { drainFeasible } from './drain-feasible.js';
import { etcdMembers } from './etcd-members.js';
import { etcdQuota } from './etcd-quota.js';
import { etcdVersion } from './etcd-version.js';
import { featureGates } from './feature-gates.js';
import { healthCheckJob } from './health-check-job.js';
import { kernel } from './kernel.js';
import { knownVersions } from './known-versions.js';
import { kubeadmConfig } from './kubeadm-config.js';
import { kubeadmRelease } from './kubeadm-release.js';
import { kubeletConfig } from './kubelet-config.js';
import { kubeletCredentials } from './kubelet-credentials.js';
import { kubeletService } from './kubelet-service.js';
import { nodeName } from './node-name.js';
import { packageManager } from './package-manager.js';
import { podAdmission } from './pod-admission.js';
import { removedApis } from './removed-apis.js';
import { removedFlags } from './removed-flags.js';
import { staticPods } from './static-pods.js';
import { swap } from './swap.js';

/** What an upgrade will meet. With nothing to upgrade they say nothing, and their facts are not gathered. */
export const READINESS_CHECKS: readonly Check[] = [
  knownVersions,
  kubeadmRelease,
  kubeadmConfig,
  clusterApi,
  autoscaler,
  apiEndpoint,
  certificates,
  staticPods,
  etcdMembers,
  etcdQuota,
  etcdVersion,
  kubeletService,
  kubeletConfig,
  kubeletCredentials,
  nodeName,
  containerRuntime,
  cgroups,
  swap,
  kernel,
  removedFlags,
  featureGates,
  admissionPlugins,
  removedApis,
  drainFeasible,
  podAdmission,
  healthCheckJob,
  packageManager,
  diskPressure,
  clockSkew,
];
