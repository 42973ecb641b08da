import { join } from 'node:path';
import { hasCgroupV2 } from '../host/cgroups.js';

export interface Bind {
  source: string;
  destination: string;
  writable?: boolean;
}

export interface MachineDesign {
  hostname: string;
  /** Overlay layers, topmost first. */
  layers: string[];
  binds: Bind[];
  /** Runs this in the network of the machine that hosts the lab, instead of systemd in a network of its own. */
  doorCommand?: string[];
}

const CAPABILITIES = `CHOWN DAC_OVERRIDE DAC_READ_SEARCH FOWNER FSETID KILL SETGID SETUID SETPCAP NET_BIND_SERVICE
  NET_ADMIN NET_RAW SYS_CHROOT SYS_PTRACE SYS_ADMIN SYS_NICE MKNOD AUDIT_WRITE SETFCAP IPC_LOCK SYS_BOOT`
  .split(/\s+/)
  .map((name) => `CAP_${name}`);

// The kubelet insists on three kernel-wide sysctls. It gets private copies, and the real ones stay read-only.
const BOOT = `
mount --bind /proc/sys /proc/sys; mount --bind /proc/sys/net /proc/sys/net; mount -o remount,bind,ro /proc/sys
mkdir /run/sysctl
for setting in kernel/panic=10 kernel/panic_on_oops=1 vm/overcommit_memory=1; do
  copy=/run/sysctl/$(basename "\${setting%=*}")
  echo "\${setting#*=}" >"$copy"; mount --bind "$copy" "/proc/sys/\${setting%=*}"
done
mount --make-rshared /; ln -s /dev/null /dev/kmsg
exec /sbin/init "$@"`;

const FORCE_CGROUP_V1 = 'SYSTEMD_CGROUP_ENABLE_LEGACY_FORCE=1';

function mount(destination: string, type: string, ...options: string[]): object {
  return { destination, type, source: type, options };
}

/** The runc configuration of a machine. */
export function runtimeSpec(design: MachineDesign, folder: string, cgroup: string): object {
  const legacy = hasCgroupV2() ? [] : [FORCE_CGROUP_V1];
  const systemd = [
    '/bin/sh',
    '-ec',
    BOOT,
    'boot',
    ...legacy.flatMap((force) => [force, 'systemd.unified_cgroup_hierarchy=0']),
  ];
  const capabilities = design.doorCommand ? [] : CAPABILITIES;
  const namespaces = ['pid', 'ipc', 'uts', 'mount', 'cgroup', ...(design.doorCommand ? [] : ['network'])];
  return {
    ociVersion: '1.0.2',
    hostname: design.hostname,
    root: { path: join(folder, 'root') },
    process: {
      user: { uid: 0, gid: 0 },
      cwd: '/',
      env: ['PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin', 'HOME=/root', 'container=lab', ...legacy],
      args: design.doorCommand ?? systemd,
      capabilities: { bounding: capabilities, effective: capabilities, permitted: capabilities },
    },
    mounts: [
      mount('/proc', 'proc'),
      mount('/dev', 'tmpfs', 'mode=755'),
      mount('/dev/pts', 'devpts', 'newinstance', 'ptmxmode=0666', 'mode=0620'),
      mount('/dev/shm', 'tmpfs'),
      mount('/sys', 'sysfs', 'ro'),
      mount('/sys/fs/cgroup', 'cgroup', 'rw'),
      mount('/run', 'tmpfs', 'mode=755'),
      mount('/tmp', 'tmpfs'),
      ...design.binds.map(({ source, destination, writable }) => ({
        source,
        destination,
        type: 'bind',
        options: ['bind', writable ? 'rw' : 'ro'],
      })),
    ],
    linux: {
      // Relative, so that the machine nests under the caller's cgroup and stays within its limits.
      cgroupsPath: cgroup,
      // A privileged pod (kube-proxy) fails to start under a narrower device rule.
      resources: { devices: [{ allow: true, access: 'rwm' }] },
      namespaces: namespaces.map((type) => ({ type })),
    },
  };
}
