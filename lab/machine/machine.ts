import { mkdir, open, readFile, rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { sha256 } from '../build/cache.js';
import { LabError } from '../errors.js';
import { removeCgroups } from '../host/cgroups.js';
import { type Files, writeFiles } from '../host/files.js';
import { attempt, type ExecOptions, type ExecResult, outputOf, run, runOn } from '../host/process.js';
import { waitFor } from '../host/waiting.js';
import { type MachineDesign, runtimeSpec } from './spec.js';

// The mount is made in a private namespace, so it ends with the machine. `volatile` turns etcd's fsyncs into no-ops.
const CREATE = `cd "$1"; shift
mount -t overlay overlay -o "lowerdir=$(cat layers),upperdir=disk,workdir=work,index=off,volatile" root
exec "$@"`;

/** The digest keeps clusters of one name apart when their lab folders differ. */
function cgroupPrefix(clusterFolder: string): string {
  return `kubeferry-lab.${basename(clusterFolder)}.${sha256(clusterFolder).slice(0, 6)}`;
}

/** One runc container of a cluster: a node, the hub, the bastion or the door. Its state is all on disk. */
export class Machine {
  readonly folder: string;
  /** The writable layer of the root filesystem. Write to it only while the machine is off. */
  readonly disk: string;
  private readonly cgroup: string;
  private readonly runc: string[];

  constructor(
    clusterFolder: string,
    readonly name: string,
  ) {
    this.folder = join(clusterFolder, 'machines', name);
    this.disk = join(this.folder, 'disk');
    this.cgroup = `${cgroupPrefix(clusterFolder)}.${name}`;
    this.runc = ['runc', '--root', join(clusterFolder, 'runc')];
  }

  async install(design: MachineDesign, files: Files): Promise<void> {
    for (const part of ['disk', 'root']) await mkdir(join(this.folder, part), { recursive: true });
    await writeFiles(this.disk, files);
    await writeFiles(this.folder, {
      layers: design.layers.join(':'),
      'config.json': JSON.stringify(runtimeSpec(design, this.folder, this.cgroup)),
    });
  }

  /** `connect` runs when the machine's namespaces exist and its first program has not started. */
  async powerOn(connect?: () => Promise<void>): Promise<void> {
    // The kernel refuses to reuse the work folder of a volatile mount.
    await rm(join(this.folder, 'work'), { recursive: true, force: true });
    await mkdir(join(this.folder, 'work'));
    // A file, because the machine inherits these streams and outlives this process.
    const log = await open(join(this.folder, 'console.log'), 'a');
    const argv = ['unshare', '--mount', 'sh', '-ec', CREATE, 'sh', this.folder, ...this.runc, 'create', this.name];
    const code = await runOn(argv, ['ignore', log.fd, log.fd]).finally(() => log.close());
    if (code !== 0) throw new LabError(`${this.name} did not start.\n${await this.console()}`);
    await connect?.();
    await run([...this.runc, 'start', this.name]);
  }

  /** Kills every process at once. It does no harm to a machine that is off or half made. */
  async powerOff(): Promise<void> {
    await attempt([...this.runc, 'kill', this.name, 'KILL']);
    await removeCgroups(this.cgroup);
    await attempt([...this.runc, 'delete', '--force', this.name]);
  }

  console(): Promise<string> {
    return readFile(join(this.folder, 'console.log'), 'utf8');
  }

  async isOn(): Promise<boolean> {
    const { status }: { status: string } = JSON.parse(await run([...this.runc, 'state', this.name]));
    return status !== 'stopped';
  }

  async pid(): Promise<number> {
    const { pid }: { pid: number } = JSON.parse(await run([...this.runc, 'state', this.name]));
    if (pid > 0) return pid;
    throw new LabError(`The lab machine ${this.name} has stopped.`, 'Take the cluster down and bring it up again.');
  }

  /** The command line that runs `argv` in the machine, as root. */
  command(argv: readonly string[]): string[] {
    return [...this.runc, 'exec', this.name, ...argv];
  }

  /** The command line that runs a program of the hosting machine in this machine's network. */
  async networkCommand(argv: readonly string[]): Promise<string[]> {
    return ['nsenter', '--target', String(await this.pid()), '--net', ...argv];
  }

  exec(argv: readonly string[], options?: ExecOptions): Promise<ExecResult> {
    return attempt(this.command(argv), options);
  }

  async run(argv: readonly string[], options?: ExecOptions): Promise<string> {
    return outputOf(`\`${argv.join(' ').slice(0, 300)}\` on ${this.name}`, await this.exec(argv, options));
  }

  sh(script: string): Promise<string> {
    return this.run(['bash', '-ec', script]);
  }

  async waitForUnits(...units: string[]): Promise<void> {
    for (const unit of units) {
      await waitFor(`${unit} on ${this.name}`, 120, () => this.run(['systemctl', 'is-active', unit]));
    }
  }
}
