export interface SshAddress {
  user?: string;
  host: string;
  port?: number;
}

const HOST = /^[A-Za-z0-9_][\w.-]*$/;
const IPV6 = /^[0-9a-f]*:[0-9a-f:.]*:[0-9a-f:.]*$/i;

/** Reads `[user@]host[:port]`. An IPv6 address needs brackets only beside a port. */
export function parseAddress(text: string): SshAddress | undefined {
  const at = text.lastIndexOf('@');
  const user = at < 0 ? {} : { user: text.slice(0, at) };
  if (user.user !== undefined && !/^[^\s:-][^\s:]*$/.test(user.user)) return undefined;
  const rest = text.slice(at + 1);
  if (IPV6.test(rest)) return { ...user, host: rest };
  const [, bracketed, plain, port] = rest.match(/^(?:\[([^\]]+)\]|([^:]+))(?::(\d+))?$/) ?? [];
  const host = bracketed ?? plain;
  if (host === undefined || !(bracketed ? IPV6 : HOST).test(host)) return undefined;
  if (port === undefined) return { ...user, host };
  return Number(port) >= 1 && Number(port) <= 65_535 ? { ...user, host, port: Number(port) } : undefined;
}

/** A name or an IP address, and nothing that a program could take for an option or a shell for a command. */
export function isHost(text: string): boolean {
  return HOST.test(text) || IPV6.test(text);
}

export function hostAndPort(host: string, port: number): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}
