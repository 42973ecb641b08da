import { BASTION_ADDRESS } from '../addresses.js';
import { waitFor } from '../host/waiting.js';
import { DOOR_SOCKET, doorBind } from './hub.js';
import type { Layout } from './layout.js';
import { connectBastion } from './network.js';
import { installSsh, trustHost } from './ssh.js';
import { systemFiles } from './system.js';

/** The kernel picks the port, so clusters that start together cannot pick the same one. */
async function openDoor(layout: Layout, rootfs: string): Promise<number> {
  const door = layout.machine('door');
  const doorCommand = [
    'socat',
    '-d2',
    'TCP4-LISTEN:0,bind=127.0.0.1,fork,backlog=256,nodelay',
    `UNIX-CONNECT:${DOOR_SOCKET}`,
  ];
  await door.install({ hostname: 'door', layers: [rootfs], binds: [doorBind(layout)], doorCommand }, {});
  await door.powerOn();
  return waitFor('the loopback port to open', 60, async () => {
    const log = await door.console();
    const port = /listening on .*127\.0\.0\.1:(\d+)\n/.exec(log)?.[1];
    if (port === undefined) throw new Error(log);
    return Number(port);
  });
}

/** Returns the loopback port that leads to the bastion's sshd: the only way into the cluster's network. */
export async function startBastion(layout: Layout, rootfs: string): Promise<number> {
  const { bastion } = layout;
  await bastion.install({ hostname: 'bastion', layers: [rootfs], binds: [] }, systemFiles('bastion', BASTION_ADDRESS));
  await installSsh(layout, bastion);
  await bastion.powerOn(() => connectBastion(layout));
  const port = await openDoor(layout, rootfs);
  await trustHost(layout, bastion, `[127.0.0.1]:${port}`);
  await bastion.waitForUnits('ssh');
  return port;
}
