import type { Component } from '../../model/cluster/static-pod.js';
import type { PackagesSpec } from '../../model/fleet/spec.js';
import type { PackageKind, PackageName } from '../../model/packages/state.js';
import type { Version } from '../../model/versions/version.js';

/** The scripts run under `set -u`, so a variable is given even where it is to be empty. */
type Maybe<T> = T | undefined | false;
type List<T = string> = readonly T[];
type None = Record<string, never>;

/** Keyrings with a renewed key, in base64. A script that is given them uses them instead of the host's. */
export interface RenewedKeys {
  KEYRING_NAMES: List;
  KEYRINGS: List;
}

/** For `restart-lib.sh`, in each script that restarts a control plane's static pods. */
export interface RestartVariables {
  /** How long the pods have to come up. */
  RESTART_SECONDS: number;
  IS_ONLY_CONTROL_PLANE: boolean;
  /** With it, the leases that this node's controllers hold are given up. */
  UNIQUE_HOSTNAME: Maybe<string>;
}

/** For such a script, where it stops no static pod. */
export const NO_RESTART: RestartVariables = {
  RESTART_SECONDS: 0,
  IS_ONLY_CONTROL_PLANE: false,
  UNIQUE_HOSTNAME: false,
};

export interface RepositoryVariables extends Partial<RenewedKeys> {
  KIND: PackageKind;
  PROXY: Maybe<string>;
  SOURCE_PATH: string;
  UNSIGNED: boolean;
  MINORS: List<number>;
  ENTRIES: List;
}

export interface BinaryVariables {
  KIND: 'binary';
  KUBEADM_PATH: Maybe<string>;
  KUBELET_PATH: Maybe<string>;
  KUBECTL_PATH: Maybe<string>;
}

export interface WebBinaryVariables extends BinaryVariables {
  PROXY: Maybe<string>;
  URL_RELEASES: List<Version>;
  URLS: List;
}

/** What `packages-lib.sh` needs in order to download. `RECEIVED` is a folder of programs that the worker has sent. */
export type OriginVariables = (RepositoryVariables | BinaryVariables | WebBinaryVariables) & { RECEIVED?: string };

type Install = OriginVariables & {
  REQUIRED: List<PackageName>;
  NAMES: List<PackageName>;
  RELEASES: List<Version>;
  SOURCE_TEXT: Maybe<string>;
};

export interface RenderVariables {
  EXTERNAL_ETCD: boolean;
  RELEASES: List<Version>;
  PLACES: List;
  CONFIGURATIONS: List;
  DECLARED: List;
  UNPATCHED: List;
  KUBELET: string;
  CONTROL_PLANE: boolean;
  /** For an add-on that is to be printed, the flags that a kubeadm before 1.32 needs in place of a configuration. */
  COREDNS: List;
  KUBE_PROXY: List;
}

export interface SurroundingsVariables {
  PROCESS: string;
  ROOT_DIR: string;
  CERT_DIR: string;
  CGROUPS: List;
  SYSCTLS: List;
}

/** Where a snapshot is restored. A trial has no `DATA_DIR`. */
export interface RestorePlace {
  WORK: string;
  DATA_DIR: Maybe<string>;
}

type InTwin<Variables = unknown> = Variables & { TWIN: string };

/** Each script in `remote/scripts` that can be run, and the variables that it takes. */
export interface ScriptVariables {
  // Looking at a host.
  'cri-relay': None;
  'sandbox-image': None;
  'etcd-data-dir': { DATA_DIR: string; CONFIGURED: string };
  'etcd-page': { DATA_DIR: string; PAGE: Maybe<string> };
  'etcd-v2': { DATA_DIR: string; WAL_DIR: string };
  evidence: { COMPONENTS: List<Component>; LAST_SECONDS: number };
  facts: { WANTED: PackagesSpec['source'] };
  identity: None;
  'is-folder': { FOLDER: string };
  'join-facts': None;
  'in-force': { COMPONENTS: List<Component> };
  'kubelet-configs': { CONFIG: Maybe<string>; CONFIG_DIR: Maybe<string>; PROVIDER_CONFIG: Maybe<string> };
  'kubelet-service': None;
  'kubelet-unit': None;
  'read-files': { FILES: List };
  readiness: SurroundingsVariables & {
    PROGRAM: string;
    SOURCE_PATH: Maybe<string>;
    KUBECONFIG_FILE: Maybe<string>;
    RUNTIME_ENDPOINT: Maybe<string>;
    STATIC_POD_PATH: Maybe<string>;
    FILES: List;
    CERTIFICATES: List;
    MOUNTS: List;
    KIND: PackageKind;
  };

  // Jobs and the lock.
  'job-list': None;
  'job-poll': { JOB: string; UNIT: string; OFFSET: number; WAIT: boolean };
  'job-start': { JOB: string; UNIT: string; SCRIPT: string };
  lock: { ACTION: 'read' | 'take' | 'release' | 'break' | 'mark'; MINE: List; OWNER: string };

  // Packages.
  'apt-install': Install;
  'binary-install': Install;
  'dnf-install': Install;
  'ask-targets': OriginVariables & {
    RELEASE: Version;
    FLAGS: List;
    GATES: List;
    GATE_SETS: List;
    ARGUMENTS: List;
    CONFIGS: List;
    CONFIGURATION: Maybe<string>;
  };
  'binary-list': None;
  'package-offers': OriginVariables & { MINORS: List<number> };
  'package-stage': OriginVariables & { RELEASES: List<Version>; OPTIONAL: List<Version> };
  'published-keys': { KIND: PackageKind; PROXY: Maybe<string>; URLS: List };
  'renew-keys': RepositoryVariables & RenewedKeys;
  'trusted-keys': { KIND: PackageKind; FILES: List };
  'receive-program': { FILE: string };
  'remove-folder': { FOLDER: string };

  // kubeadm and the kubelet.
  'etcd-image': { OLD_IMAGE: string; IMAGE: string; HEALTH_ADDRESS: Maybe<string>; HEALTH_PORT: Maybe<string> };
  'join-configuration': { FILE: string; CONTENT: string };
  'kubeadm-files': { PATCHES: Maybe<string> };
  'kubeadm-images': { KIND: PackageKind; RELEASE: Version; CONFIGURATION: string };
  'kubeadm-join': { FILE: string; RELEASE: Version; AGAIN: boolean };
  'kubeadm-keep': None;
  'kubeadm-proxy': None;
  'kubelet-keep': { KEPT_FOR: string; PROGRAM_PATH: string };
  'kubelet-put-back': None;
  'kubelet-start': RestartVariables & {
    RELEASE: Version;
    PROGRAM_PATH: string;
    PROBE_ID: string;
    PROBE: string;
    STATIC_POD_PATH: Maybe<string>;
    COMPONENTS: List<Component>;
    STOP_STATIC_PODS: boolean;
    ADDRESS: Maybe<string>;
    PORT: Maybe<string>;
  };
  'kubeadm-render': RenderVariables & (OriginVariables | { KIND: '' });
  'kubeadm-running': None;
  'kubeadm-upgrade': RestartVariables & {
    RELEASE: Version;
    ARGUMENTS: List;
    CONTROL_PLANE: boolean;
    USER_PATCHES: Maybe<string>;
    PATCH_NAMES: List;
    PATCH_TEXTS: List;
    KEPT: Maybe<string>;
    ETCD_PATCH: Maybe<string>;
    ETCD_DATA_DIR: Maybe<string>;
    CONFIGURED_DATA_DIR: Maybe<string>;
    CONFIGURATION: Maybe<string>;
    NODE: Maybe<string>;
    ADDRESS: Maybe<string>;
    PORT: Maybe<number>;
    WAIVED: string;
    STRIPPED_FLAGS: List;
  };
  'kubelet-restart': None;
  'swap-manifests': RestartVariables & {
    COMPONENTS: List<Component>;
    TEXTS: List;
    NODE: string;
    ADDRESS: string;
    PORT: string;
  };

  // Between upgrades.
  upkeep: { NAMES: List };
  'clean-up': { TOKEN: string; ETCD_COPIES: boolean };
  runtime: { ACTION: 'stage' | 'read' | 'install' | 'go-back' | 'finish'; WANTED: string };
  'runtime-start': { CONFIGURATION: Maybe<string>; PATHS: List; TEXTS: List };
  'renew-certificates': { WORK: string; FOLDER: string };
  'kubelet-certificate': { NODE: string; CONFIGURATION: string };
  'receive-kubelet-certificate': None;
  'restart-control-plane': RestartVariables & {
    COMPONENTS: List<Component>;
    IS_DOWN: boolean;
    ADDRESS: string;
    PORT: string;
  };

  // Hooks.
  hook: { PROGRAM: string; VARIABLES: List; TIMEOUT: string; TIMEOUT_SECONDS: number };
  reboot: { MARK: string };
  'write-configuration': { CONFIGURATION_PATH: string; CONFIGURATION: string };

  // Backup and restore.
  'etcd-restore': RestorePlace & { ARGUMENTS: List; BUMP: Maybe<number> } & (
      | { IMAGE_ID: Maybe<string>; LIVE_DATA_DIR: string }
      | { IMAGE_ID: undefined }
    );
  'etcd-service': { UNIT: string };
  'etcd-service-swap': { WORK: string; DATA_DIR: string; UNIT: string; ACTION: 'stop' | 'swap' | 'start' };
  'etcd-swap': { WORK: string; DATA_DIR: Maybe<string>; ETCD_MANIFEST: Maybe<string> };
  'park-manifests': { WORK: string; COMPONENTS: List<Component> };
  'receive-files': { WORK: string };
  'receive-snapshot': RestorePlace & { SHA256: string };
  'restore-control-plane': { WORK: string; ETCD_MANIFEST: Maybe<string> };
  'restore-kubelet': { WORK: string; NODE: string; CONFIGURATION: string };
  'rewrite-files': { WORK: string; PATHS: List; TEXTS: List };
  'save-files': { EXTRA_FILES: List };

  // A twin of a control plane.
  'twin-room': None;
  'twin-create': InTwin<{ MEMORY_BYTES: number; DEADLINE_SECONDS: number; SILENCE_SECONDS: number }>;
  'twin-send-files': { PATHS: List; NAMES: List };
  'twin-receive-files': InTwin<{ FOLDERS: List; FILES: List }>;
  'twin-restore': InTwin<{ IMAGE_ID: string; ARGUMENTS: List }>;
  'twin-copy-data': InTwin;
  'twin-start': InTwin<{
    COMPONENT: Component;
    IMAGE_ID: string;
    POD_COMMAND: List;
    POD_ENVIRONMENT: List;
    ADDRESSES: List;
    SOURCES: List;
    TARGETS: List;
    READ_ONLY: List;
    KUBECONFIGS: List;
    SERVER: string;
  }>;
  'twin-poll': InTwin<{ ADDRESS: Maybe<string>; PORT: Maybe<number> }>;
  'twin-relay': InTwin<{ ADDRESS: string; PORT: number }>;
  'twin-keys': InTwin<{ IMAGE_ID: string; ENDPOINT: string; PREFIXES: List; LIMIT: number }>;
  'twin-stop': InTwin;
  'twin-remove': InTwin;
}

export type ScriptName = keyof ScriptVariables;

/** A script that takes no variables is given none. */
export type ScriptArguments<Name extends ScriptName> = ScriptVariables[Name] extends None
  ? []
  : [variables: ScriptVariables[Name]];
