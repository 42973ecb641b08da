import { Connection } from './connection.js';
import type { Identities } from './identities.js';
import type { SshRoute } from './route.js';

/** One connection per host and scope, made on first use. All hosts behind a jump host share one connection to it. */
export class SshPool {
  private readonly connections = new Map<string, Promise<Connection>>();

  constructor(private readonly identities: Identities) {}

  /** Each run has a scope of its own, so that it proves host keys and logins for itself. */
  connection(scope: string, route: SshRoute): Promise<Connection> {
    const key = JSON.stringify([scope, route]);
    let connection = this.connections.get(key);
    if (connection === undefined) {
      connection = this.open(scope, route);
      this.connections.set(key, connection);
      const forget = (): void => void this.connections.delete(key);
      connection.then((opened) => opened.onLoss(forget), forget);
    }
    return connection;
  }

  async close(): Promise<void> {
    for (const result of await Promise.allSettled(this.connections.values())) {
      if (result.status === 'fulfilled') result.value.close();
    }
  }

  private async open(scope: string, route: SshRoute): Promise<Connection> {
    const methods = await this.identities.methods(route.user, route.identityFile);
    return Connection.open(route, methods, route.through && (await this.connection(scope, route.through)));
  }
}
