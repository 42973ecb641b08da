import { setFlagsFromString } from 'node:v8';
import { Command, Option } from 'commander';
import { buildInfo } from '../worker/build-info.js';
import { addAudit } from './audit-commands.js';
import { lazily } from './lazily.js';
import { collect, command, option, port, positive, starting } from './options.js';
import { addSetup } from './setup-commands.js';
import { addBackupUpkeep, addUpkeep } from './upkeep-commands.js';

export function createProgram(): Command {
  const program = new Command('kubeferry')
    .description('Upgrades fleets of kubeadm clusters over SSH, and can go back.')
    .version(buildInfo().version)
    // Or `--reason -Very` and `upgrade --version 1.33` would print our version, and exit with 0.
    .enablePositionalOptions()
    .exitOverride()
    .configureOutput({ outputError: () => {} });
  addPlanning(program.commandsGroup('Plan and upgrade:'));
  addUpkeep(program.commandsGroup('Between upgrades:'));
  addWatching(program.commandsGroup('Watch:'));
  addControls(program.commandsGroup('Control a run:'));
  addGoingBack(program.commandsGroup('Go back:'));
  addAudit(program.commandsGroup('Audit:'));
  addProcesses(program.commandsGroup('Processes:'));
  addSetup(program.commandsGroup('Set up:'));
  return program;
}

function engineChoice(): Option {
  return option.fleet('the fleet file that chooses the engine');
}

function addPlanning(program: Command): void {
  const planning = (): Option[] => [
    option.fleet(),
    option.to(),
    option.clusters(),
    option.only(),
    option.nodes(),
    option.fix(),
    option.ignore(),
    option.runtime(),
  ];
  command(
    program,
    'init [host]',
    'put the cluster at [user@]host[:port], or in an Ansible inventory, into a fleet file',
    option.fleet('the file to write, or to add to'),
  )
    .option('--from-ansible <inventory>', "an INI or YAML inventory with kubespray's groups, in place of the host")
    .option('--name <name>', "the cluster's name (default: from the host, or the inventory's folder)")
    .option('--to <version>', 'the target')
    .option('--user <name>', 'the SSH user')
    .option('--identity-file <file>', 'the SSH key')
    .option('--jump <address>', 'a jump host; may be repeated', collect)
    .option('--known-hosts-file <file>', 'where the host keys are')
    .action(lazily(async () => (await import('./commands/init.js')).init));
  command(program, 'validate', 'check the fleet file, with no network', option.fleet()).action(
    lazily(async () => (await import('./commands/validate.js')).validate),
  );
  command(program, 'plan', 'show what an upgrade would do and what stands in its way; changes nothing', ...planning())
    .addOption(option.reason())
    .option('--out <file>', 'also save the plan, for `upgrade --plan`')
    .option('--report <file>', 'also write it up for a change board: HTML, or Markdown for *.md')
    .option('--artifacts', 'print only the images and packages that the run needs, for mirroring')
    .action(lazily(async () => (await import('./commands/plan.js')).plan));
  command(
    program,
    'prepare',
    'download packages and images ahead of time; disrupts nothing',
    ...planning(),
    option.yes(),
    ...starting(),
  ).action(lazily(async () => (await import('./commands/upgrade.js')).prepare));
  command(
    program,
    'rehearse',
    "try the upgrade on a twin of the cluster's control plane; disrupts nothing",
    ...[option.fleet(), option.to(), option.clusters(), option.fix(), option.ignore(), option.yes()],
    ...starting(),
  ).action(lazily(async () => (await import('./commands/upgrade.js')).rehearse));
  command(
    program,
    'upgrade',
    'show the plan, ask, upgrade, and follow',
    ...planning(),
    option.yes(),
    ...starting(),
    new Option('--plan <file>', 'run exactly this saved plan').conflicts([
      'to',
      'cluster',
      'only',
      'node',
      'fix',
      'ignore',
      'runtime',
    ]),
    new Option('--rehearse', 'try it on a twin of each control plane before anything is disrupted'),
    option.ignoreWindow(),
  ).action(lazily(async () => (await import('./commands/upgrade.js')).upgrade));
  command(
    program,
    'join <host>',
    'add a worker node, even during an upgrade',
    option.fleet(),
    option.yes(),
    ...starting(),
  )
    .option('--cluster <name>', 'the cluster, if the fleet has several')
    .option('--name <name>', "the Node's name (default: the host's own)")
    .option('--ignore-preflight-errors <checks>', 'passed to kubeadm, separated by commas')
    .action(lazily(async () => (await import('./commands/join.js')).join));
}

function addWatching(program: Command): void {
  command(program, 'runs', 'list the runs, newest first', engineChoice())
    .option('--limit <count>', 'how many', positive, 20)
    .action(lazily(async () => (await import('./commands/runs.js')).runs));
  command(program, 'status [run]', 'show where a run is, and why it waits', engineChoice(), option.clusters())
    .option('--node <name>', 'only this node')
    .option('--watch', 'follow it, and exit with its outcome')
    // In a command of one second, V8's optimiser takes a fifth of the processor time and gains none back.
    .hook('preAction', (status) => {
      if (!status.opts().watch) setFlagsFromString('--no-opt');
    })
    .action(lazily(async () => (await import('./commands/status.js')).status));
  command(program, 'logs [run]', 'show what each step did and printed', engineChoice(), option.clusters())
    .option('--node <name>', 'only this node')
    .option('-f, --follow', 'go on until the run ends or waits')
    .action(lazily(async () => (await import('./commands/logs.js')).logs));
  program
    .command('dashboard')
    .description('watch and control runs in a browser')
    .addOption(option.fleet())
    .option('--port <port>', 'the port on 127.0.0.1; 0 takes a free one', port, 8470)
    .option('--proxy-url <url>', 'trust the proxy that serves it at this address')
    .option('--proxy-header <name>', 'the header in which that proxy names the user, or sends its signed token')
    .option('--proxy-keys <url>', "verify that token with these public keys: a JWKS's URL or file")
    .option('--proxy-issuer <iss>', 'the issuer that the token must have')
    .option('--proxy-audience <aud>', 'the audience that the token must have')
    .option('--proxy-claim <name>', 'the claim that names the user (default: email)')
    .option('--proxy-groups-claim <name>', "the claim that lists the user's groups (default: groups)")
    .option('--operator <name>', 'this verified user may use the controls; may be repeated', collect)
    .option('--operator-group <group>', 'so may the members of this group; may be repeated', collect)
    .option('--new-token', 'make a new token, and so sign every tab out')
    .action(lazily(async () => (await import('./commands/dashboard.js')).dashboard));
}

function addControls(program: Command): void {
  const controls = () => import('./commands/controls.js');
  const answers = (what: string): Option =>
    new Option('--answers <id>', `only if this ${what}, as \`status\` names it, still stands`);
  command(
    program,
    'retry [run]',
    'try the failed step again, and follow',
    option.fleet(),
    option.reason(),
    option.detach(),
    answers('failure'),
  )
    .option('--cluster <name>', 'only in this cluster')
    .option('--node <name>', 'only on this node')
    .option('--drain-timeout <duration>', 'give the drain this long')
    .option('--delete-pod <namespace/name>', 'delete this pod, past its budget; may be repeated', collect)
    .option('--accept-changes', 'go on with the unexpected changes that the run has shown')
    .option('--reload', "reread the fleet file's SSH and drain settings, limits, hooks and gates")
    .action(lazily(async () => (await import('./commands/retry.js')).retry));
  command(
    program,
    'skip [run]',
    'go on without a worker node or a hook that failed, a gate or a cluster',
    engineChoice(),
    option.reason().makeOptionMandatory(),
    answers('failure'),
  )
    .option('--node <name>', 'the worker node')
    .option('--cluster <name>', 'the cluster; beside another option, only in this cluster')
    .option('--hook <name>', 'the hook, this once; beside --node, only on that node')
    .addOption(new Option('--gate <name>', 'the gate, for the rest of the run').conflicts(['node', 'hook']))
    .action(lazily(async () => (await controls()).skip));
  command(program, 'approve [run]', 'let a wave start, now or when its turn comes', engineChoice(), option.reason())
    .requiredOption('--wave <name>', 'the wave')
    .action(lazily(async () => (await controls()).approve));
  const whenNext = (): Option => new Option('--detach', 'do not wait for it to take effect');
  command(
    program,
    'pause [run]',
    'hold the run before its next node',
    engineChoice(),
    option.reason(),
    whenNext(),
  ).action(lazily(async () => (await controls()).pause));
  command(program, 'resume [run]', 'go on after a pause', engineChoice(), option.reason(), answers('pause')).action(
    lazily(async () => (await controls()).resume),
  );
  command(program, 'abort [run]', 'end the run before its next node', engineChoice(), option.reason(), whenNext())
    .option('--force', 'terminate a run that is stuck; its locks and cordons stay')
    .action(lazily(async () => (await controls()).abort));
  command(program, 'unlock', "break a dead run's lock", option.fleet(), option.reason().makeOptionMandatory())
    .requiredOption('--cluster <name>', 'the cluster')
    .action(lazily(async () => (await import('./commands/unlock.js')).unlock));
}

function addGoingBack(program: Command): void {
  const confirm = (): Option =>
    new Option('--confirm <cluster>', 'the name of the cluster whose later writes are lost').argParser(collect);
  const dryRun = (): Option => new Option('--dry-run', 'show the way back, and change nothing');
  command(
    program,
    'rollback [run]',
    'undo a run',
    option.fleet(),
    option.clusters(),
    dryRun(),
    option.yes(),
    ...starting(),
    confirm(),
  )
    .option('--all', 'every cluster of the run')
    .option('--node <name>', "only this node's kubelet, by one hop")
    .option('--to <version>', 'only as far as the hop that began at this version')
    .addOption(
      new Option(
        '--keep-data',
        'go back one hop with every write kept, once a twin has shown what that loses',
      ).conflicts(['restoreEtcd', 'confirm']),
    )
    .addOption(option.ignore())
    .option('--restore-etcd', 'allow a restore of etcd, which loses later writes; needs --confirm')
    .option('--reload', "reread the fleet file's SSH and drain settings, limits, hooks and gates")
    .option('--take-over', 'for a run that had not ended when its engine or its history was lost for good')
    .action(lazily(async () => (await import('./commands/rollback.js')).rollback));

  const backups = () => import('./commands/backup.js');
  const backup = program
    .command('backup')
    .description('make, schedule, verify, restore and prune backups of etcd and node files');
  command(backup, 'create', 'back up now', option.fleet(), option.clusters(), ...starting()).action(
    lazily(async () => (await backups()).create),
  );
  command(backup, 'list', 'list the backups in the store', option.fleet(), option.clusters()).action(
    lazily(async () => (await backups()).list),
  );
  command(backup, 'verify [backup]', 'read one backup, or all, to the end', option.fleet(), option.clusters()).action(
    lazily(async () => (await backups()).verify),
  );
  command(
    backup,
    'restore <backup>',
    'return a cluster to a backup; later writes are lost',
    option.fleet(),
    option.clusters(),
    dryRun(),
    option.yes(),
    ...starting(),
    confirm(),
    new Option('--lost <node>', 'go on without this node, which is gone for good; may be repeated').argParser(collect),
  ).action(lazily(async () => (await backups()).restore));
  addBackupUpkeep(backup);
}

function addProcesses(program: Command): void {
  program
    .command('worker')
    .description('run a worker in the foreground, for TEMPORAL_ADDRESS or beside the embedded engine')
    .addOption(engineChoice())
    .option(
      '--task-queue <name>',
      'serve the clusters that name this queue; may be repeated (default: default)',
      collect,
    )
    .option('--health <[host:]port>', 'serve /healthz, /readyz and /metrics here')
    .action(lazily(async () => (await import('./commands/worker.js')).worker));
  const engines = () => import('./commands/engine.js');
  const engine = program.command('engine').description('look at the embedded engine, stop it, or make it a service');
  command(engine, 'status', 'show whether it runs; starts nothing').action(
    lazily(async () => (await engines()).status),
  );
  command(engine, 'stop', 'stop it; runs go on when it next starts').action(lazily(async () => (await engines()).stop));
  command(engine, 'install', 'make it a systemd service, which comes back after a crash or a reboot').action(
    lazily(async () => (await engines()).install),
  );
  command(engine, 'uninstall', 'remove that service').action(lazily(async () => (await engines()).uninstall));
  engine
    .command('run')
    .description('keep it running until this command is ended; for a service manager')
    .action(lazily(async () => (await engines()).run));
}
