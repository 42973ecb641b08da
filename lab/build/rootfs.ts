import { run } from '../host/process.js';
import { cached } from './cache.js';
import { CONTAINED } from './sandbox.js';

/** Off the PATH: only the etcd images use these binaries, as on a real node. */
export const ETCD_FOLDER = '/usr/lib/kubeferry-lab';

const SUITE = 'trixie';
const PACKAGES = [
  'systemd,systemd-sysv,dbus,openssh-server,sudo,procps,kmod,ca-certificates,curl',
  'containerd,runc,containernetworking-plugins,iptables,nftables,iproute2,conntrack,ethtool,socat',
  // For the hub, the images and the package repository.
  'haproxy,docker-registry,etcd-server,etcd-client,busybox-static,bash-static,apt-utils,gpg,gpg-agent',
].join(',');

// These units would act on the kernel or the devices that nodes share with the machine, or burn CPU on a timer.
const MASKED = `nftables.service console-getty.service getty-static.service getty@tty1.service
  systemd-{sysctl,modules-load,binfmt,udevd,logind,remount-fs,pstore,random-seed}.service
  {apt-daily,apt-daily-upgrade,fstrim,dpkg-db-backup}.timer proc-sys-fs-binfmt_misc.automount
  {sys-kernel-{config,debug,tracing},dev-hugepages,sys-fs-fuse-connections}.mount`.replaceAll('\n', '');

const SETUP = `
mount -t proc proc /proc
mkdir -p ${ETCD_FOLDER}; cp /usr/bin/{etcd,etcdctl,etcdutl} ${ETCD_FOLDER}
dpkg --purge etcd-server etcd-client
useradd -m -s /bin/bash -p '*' ops
echo 'ops ALL=(ALL) NOPASSWD:ALL' >/etc/sudoers.d/ops; chmod 440 /etc/sudoers.d/ops
rm -f /etc/systemd/system/multi-user.target.wants/{haproxy,docker-registry,containerd}.service
for unit in ${MASKED}; do ln -sf /dev/null "/etc/systemd/system/$unit"; done
rm -rf /var/lib/etcd /etc/ssh/ssh_host_* /etc/resolv.conf /var/lib/dbus/machine-id
rm -f /var/cache/apt/archives/*.deb /var/lib/apt/lists/*_*
: >/etc/apt/sources.list`;

function bootstrap(name: string, packages: string): Promise<string> {
  return cached(name, [SUITE, packages, SETUP], async (folder) => {
    await run([...CONTAINED, 'debootstrap', '--variant=minbase', `--include=${packages}`, SUITE, folder]);
    await run([...CONTAINED, 'chroot', folder, 'bash', '-ec', SETUP]);
  });
}

/** The Debian system under every node, the hub and the bastion. */
export function buildRootfs(): Promise<string> {
  return bootstrap('rootfs', PACKAGES);
}

/** The same with dnf and rpm, which is built only for a cluster that asks for them. */
export function buildDnfRootfs(): Promise<string> {
  return bootstrap('rootfs-dnf', `${PACKAGES},dnf,dnf-plugins-core,rpm,createrepo-c`);
}
