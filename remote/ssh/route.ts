import { parseAddress } from '../../model/fleet/address.js';
import type { SshSpec } from '../../model/fleet/spec.js';

/** How to log in to one host, and through which other. */
export interface SshRoute extends Omit<SshSpec, 'jump'> {
  host: string;
  through?: SshRoute;
}

export function routeTo(address: string, { jump, ...settings }: SshSpec): SshRoute {
  const hop = (text: string, port: number, through: SshRoute | undefined): SshRoute => ({
    ...settings,
    host: text,
    port,
    ...parseAddress(text),
    through,
  });
  // As with ProxyJump, the hosts' port says nothing about a jump host's.
  const lastJump = jump.reduce<SshRoute | undefined>((through, text) => hop(text, 22, through), undefined);
  return hop(address, settings.port, lastJump);
}
