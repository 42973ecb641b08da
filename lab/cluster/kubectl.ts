import { join } from 'node:path';
import { attempt, type ExecOptions, outputOf } from '../host/process.js';
import type { Layout } from './layout.js';

/** kubectl runs on the hosting machine, so it sees the caller's files, but in the hub's network. */
export class Kubectl {
  constructor(
    private readonly layout: Layout,
    private readonly program: string,
  ) {}

  command(args: readonly string[]): Promise<string[]> {
    const { hub, kubeconfig, folder } = this.layout;
    const environment = [`KUBECONFIG=${kubeconfig}`, `KUBECACHEDIR=${join(folder, 'kubectl-cache')}`, 'NO_PROXY=*'];
    return hub.networkCommand(['env', ...environment, this.program, ...args]);
  }

  async run(args: readonly string[], options?: ExecOptions): Promise<string> {
    return outputOf(
      `\`kubectl ${args.join(' ')}\` on ${this.layout.name}`,
      await attempt(await this.command(args), options),
    );
  }
}
