import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';

export const NAMESPACE = 'default';
const RETENTION = '365 days';

export function serverArguments(port: number, database: string): string[] {
  const settings = [
    'frontend.enableServerVersionCheck=false',
    // The default of 20 makes each step wait some 70 ms for the one before.
    'history.transferProcessorMaxPollRPS=1000',
  ];
  return [
    ...['server', 'start-dev', '--headless', '--ip', '127.0.0.1', '--port', String(port), '--log-level', 'warn'],
    ...['--db-filename', database, '--sqlite-pragma', 'journal_mode=WAL'],
    ...settings.flatMap((setting) => ['--dynamic-config-value', setting]),
  ];
}

/** The port of last time if it is free, so that bookmarks and other workers keep working. */
export async function freePort(preferred = 0): Promise<number> {
  const server = createServer();
  try {
    await once(server.listen(preferred, '127.0.0.1'), 'listening');
    return (server.address() as AddressInfo).port;
  } catch (error) {
    if (preferred === 0) throw error;
    return freePort();
  } finally {
    await new Promise((resolve) => server.close(resolve));
  }
}

/** Has the server keep history for a year, not its default day. Returns false while the server is not up yet. */
export async function configureServer(port: number): Promise<boolean> {
  const connection = Connection.lazy({ address: `127.0.0.1:${port}`, interceptors: [] });
  const config = { workflowExecutionRetentionTtl: msToTs(RETENTION) };
  try {
    await connection.withDeadline(Date.now() + 5000, async () => {
      await connection.workflowService.updateNamespace({ namespace: NAMESPACE, config });
      // The namespace exists a moment before the server's cache knows it.
      await connection.workflowService.countWorkflowExecutions({ namespace: NAMESPACE });
    });
    return true;
  } catch {
    return false;
  } finally {
    await connection.close();
  }
}
