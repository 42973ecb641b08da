import { randomBytes } from 'node:crypto';
import { HUB_ADDRESS } from '../addresses.js';
import type { Files } from '../host/files.js';

/** The files that give a systemd machine its identity. */
export function systemFiles(hostname: string, address: string): Files {
  return {
    'etc/hostname': `${hostname}\n`,
    'etc/hosts': `127.0.0.1 localhost\n${address} ${hostname}\n`,
    'etc/machine-id': `${randomBytes(16).toString('hex')}\n`,
    // Nothing listens there, so outside names fail at once. A loopback address would make CoreDNS loop.
    'etc/resolv.conf': `nameserver ${HUB_ADDRESS}\n`,
  };
}
