import { link, mkdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { HUB_ADDRESS } from '../addresses.js';
import { type Files, writeFiles } from '../host/files.js';
import { minorOf } from '../versions.js';
import type { Releases } from './binaries.js';
import { cached } from './cache.js';
import { KUBEADM_DROP_IN, KUBELET_UNIT } from './kubelet-units.js';
import { runInSandbox } from './sandbox.js';

const REVISION = '1.1';
const KEYRING = '/etc/apt/keyrings/kubernetes-apt-keyring.gpg';

/** Each package holds the program of its name, and these files. None has a script, so none restarts anything. */
const PACKAGES: Record<string, Files> = {
  kubeadm: { 'usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf': KUBEADM_DROP_IN },
  kubectl: {},
  kubelet: {
    'usr/lib/systemd/system/kubelet.service': KUBELET_UNIT,
    'etc/default/kubelet': 'KUBELET_EXTRA_ARGS=\n',
    'DEBIAN/conffiles': '/etc/default/kubelet\n',
  },
};

// The private key lives in the sandbox's /tmp, and is gone after the build.
const PUBLISH = `
gpg --batch --passphrase '' --quick-generate-key 'kubeferry lab' ed25519 sign never
for trees in /build/trees/*; do
  repository=/build/public/core:/stable:/\${trees##*/}/deb
  mkdir -p "$repository/amd64"; cd "$repository"
  for tree in "$trees"/*; do dpkg-deb -Znone --root-owner-group --build "$tree" amd64; done
  apt-ftparchive --no-md5 --no-sha1 --no-sha512 packages amd64 >Packages
  apt-ftparchive -o APT::FTPArchive::Release::Origin=kubeferry-lab release . >/tmp/Release
  cp /tmp/Release Release
  gpg --batch --clearsign -o InRelease Release
  gpg --armor --export >Release.key
done`;

function control(name: string, version: string): string {
  return `Package: ${name}
Version: ${version}-${REVISION}
Architecture: amd64
Maintainer: kubeferry lab
${name === 'kubelet' ? 'Depends: iptables, mount, util-linux\n' : ''}Description: Kubernetes ${name}
`;
}

/** Returns the web root of a signed repository with one path per minor. */
export async function buildAptRepository(rootfs: string, releases: Releases): Promise<string> {
  const recipe = [rootfs, releases, PACKAGES, PUBLISH, control('kubelet', '')];
  const built = await cached('apt', recipe, async (folder) => {
    for (const [version, release] of Object.entries(releases)) {
      for (const [name, files] of Object.entries(PACKAGES)) {
        const tree = join(folder, 'trees', minorOf(version), `${name}-${version}`);
        await writeFiles(tree, { ...files, 'DEBIAN/control': control(name, version) });
        await mkdir(join(tree, 'usr/bin'), { recursive: true });
        await link(join(release, name), join(tree, 'usr/bin', name));
      }
    }
    await runInSandbox(rootfs, folder, { '/build': folder }, PUBLISH);
    for (const part of ['trees', 'layer']) await rm(join(folder, part), { recursive: true });
  });
  return join(built, 'public');
}

/** Installs Kubernetes from the hub, the way the kubeadm installation guide does. */
export function aptInstallScript(version: string): string {
  const url = `http://${HUB_ADDRESS}/core:/stable:/${minorOf(version)}/deb/`;
  const names = Object.keys(PACKAGES);
  return `
curl -fsS ${url}Release.key | gpg --dearmor -o ${KEYRING}
echo 'deb [signed-by=${KEYRING}] ${url} /' >/etc/apt/sources.list.d/kubernetes.list
apt-get update
apt-get install -y ${names.map((name) => `${name}=${version}-${REVISION}`).join(' ')}
apt-get clean
apt-mark hold ${names.join(' ')}`;
}
