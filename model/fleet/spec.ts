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
