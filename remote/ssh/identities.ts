import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import ssh2, { type AnyAuthMethod } from 'ssh2';
import { Fault, messageOf } from '../../model/fault.js';

const DEFAULT_KEYS = ['id_ed25519', 'id_ecdsa', 'id_rsa'];

/** The ways in which this worker can log in. Agent sockets are held in memory only. */
export class Identities {
  private agents: string[] = [];

  /** A newer terminal's agent is tried first, but does not displace the one that a running upgrade relies on. */
  addAgent(socket: string | undefined): void {
    if (socket) this.agents = [...new Set([socket, ...this.agents])].filter((path) => existsSync(path));
  }

  async methods(username: string, identityFile: string | undefined): Promise<AnyAuthMethod[]> {
    const agents = this.agents
      .filter((socket) => existsSync(socket))
      .map((agent): AnyAuthMethod => ({ type: 'agent', username, agent }));
    const files = identityFile ? [identityFile] : DEFAULT_KEYS.map((name) => join(homedir(), '.ssh', name));
    const keys: AnyAuthMethod[] = [];
    for (const file of files) {
      if (!identityFile && !existsSync(file)) continue;
      const key = await readKey(file);
      const parsed = ssh2.utils.parseKey(key);
      if (!(parsed instanceof Error) && parsed.isPrivateKey()) keys.push({ type: 'publickey', username, key });
      else if (identityFile && agents.length === 0) throw unusableKey(file, parsed);
    }
    if (identityFile) return keys.length > 0 ? keys : agents;
    if (agents.length + keys.length > 0) return [...agents, ...keys];
    // Passing: after a restart, the next command hands its agent over.
    const remedy = 'Set ssh.identityFile in the fleet file, or run kubeferry from a shell that has an SSH agent.';
    throw new Fault('credentials', 'There is no SSH key to log in with, and no agent.', remedy, { passing: true });
  }
}

async function readKey(file: string): Promise<Buffer> {
  try {
    return await readFile(file);
  } catch (error) {
    throw new Fault('credentials', `Cannot read the SSH key ${file}: ${messageOf(error)}`, 'Check ssh.identityFile.');
  }
}

function unusableKey(file: string, parsed: unknown): Fault {
  const cause = parsed instanceof Error ? parsed.message : 'it is a public key';
  const remedy = 'Name a private key in ssh.identityFile. One with a passphrase must be in your agent: ssh-add FILE.';
  return new Fault('credentials', `Cannot use the SSH key ${file}: ${cause}.`, remedy);
}
