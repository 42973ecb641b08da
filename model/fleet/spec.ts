import type { Version } from '../version.js';

/** A fleet file with its defaults filled in and its paths absolute. It holds references to secrets, never one. */
export interface Fleet {
  apiVersion: string;
  name?: string;
  engine: EngineChoice;
  store: StoreSpec;
  clusters: ClusterSpec[];
}

export type EngineChoice = 'auto' | 'embedded' | 'shared';

export interface StoreSpec {
  url: string;
  encryptTo: string[];
  identityFile?: string;
}

export interface ClusterSpec {
  name: string;
  hosts: string[];
  /** A release, or a minor that the plan pins. */
  target?: string;
  via: Version[];
  ssh: SshSpec;
  nodes: Record<string, { address?: string; ssh: SshSpec }>;
  controlPlane: { patches?: string };
  drain: DrainSpec;
  retries: number;
  onFailure: 'wait' | 'rollback-node';
  drift: 'keep' | 'block';
  /** The checks whose fixes are accepted. */
  fix: string[];
  ignore: Waiver[];
}

export interface Waiver {
  check: string;
  reason: string;
  /** Without it, every finding of the check is ignored. */
  nodes?: string[];
  /** Its last day, in UTC. */
  until?: string;
}

export interface SshSpec {
  user: string;
  port: number;
  identityFile?: string;
  jump: string[];
  knownHostsFile: string;
  hostKeys: 'strict' | 'accept-new';
}

export interface DrainSpec {
  timeout: string;
  deleteEmptyDirData: boolean;
  deleteUnmanagedPods: boolean;
}
