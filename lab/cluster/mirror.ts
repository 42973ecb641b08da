import { HUB_ADDRESS } from '../addresses.js';
import { REGISTRY_MOUNT } from '../build/images.js';
import { waitFor } from '../host/waiting.js';
import type { Machine } from '../machine/machine.js';

const NAME = 'mirror.test';
const ENDPOINT = `${HUB_ADDRESS}:5001`;

/** Three repositories with every image, which differ in where they have CoreDNS. */
export const MIRRORS = {
  /** As `coredns/coredns`, like upstream. */
  nested: `${NAME}/nested`,
  /** As `coredns`. */
  flat: `${NAME}/flat`,
  without: `${NAME}/without`,
} as const;

/** Starts a second registry on the hub, on the first one's blobs, and tells each node's containerd where it is. */
export async function startMirrors(hub: Machine, nodes: readonly Machine[]): Promise<void> {
  await hub.sh(`from=${REGISTRY_MOUNT}/docker/registry/v2 to=/srv/mirror/docker/registry/v2
    mkdir -p $to/repositories && ln -s $from/blobs $to/blobs && cd $to/repositories
    for name in nested flat without; do cp -r $from/repositories $name; done
    rm -r {flat,without}/coredns && cp -r nested/coredns/coredns flat/coredns
    sed -E 's#${REGISTRY_MOUNT}#/srv/mirror#; s#${HUB_ADDRESS}:[0-9]+#${ENDPOINT}#' ${REGISTRY_MOUNT}/config.yml >/srv/mirror/config.yml
    systemd-run --quiet --unit mirror /usr/bin/docker-registry serve /srv/mirror/config.yml`);
  for (const node of nodes) {
    await node.sh(`mkdir -p /etc/containerd/certs.d/${NAME}
      printf 'server = "%s"\\n[host."%s"]\\n' http://${ENDPOINT}{,} >/etc/containerd/certs.d/${NAME}/hosts.toml`);
  }
  await waitFor('the mirrors', 60, () => hub.run(['curl', '-fsS', '-m', '5', `http://${ENDPOINT}/v2/`]));
}
