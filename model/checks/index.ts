import type { Check } from '../finding.js';
import { access } from './access.js';
import { apiHealth } from './api-health.js';
import { clusterLock } from './cluster-lock.js';
import { CUSTOMISATION_CHECKS } from './customisation/index.js';
import { diskSpace } from './disk-space.js';
import { etcdDataDir } from './etcd-data-dir.js';
import { etcdHealth } from './etcd-health.js';
import { nodeHealth } from './node-health.js';
import { packagesAvailable } from './packages-available.js';
import { READINESS_CHECKS } from './readiness.js';
import { supportedSetup } from './supported-setup.js';
import { versionPath } from './version-path.js';
import { versionSkew } from './version-skew.js';

export const CHECKS: readonly Check[] = [
  access,
  clusterLock,
  supportedSetup,
  versionPath,
  versionSkew,
  nodeHealth,
  apiHealth,
  etcdHealth,
  etcdDataDir,
  ...CUSTOMISATION_CHECKS,
  diskSpace,
  packagesAvailable,
  ...READINESS_CHECKS,
];
