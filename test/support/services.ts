import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { CreateBucketCommand, PutObjectCommand, S3Client } from '@aws-sdk/client-s3';
import { closedPort, eventually } from '../fakes/loopback.js';
import { canRun, provide } from '../ssh/tools.js';

const TOOLS = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'kubeferry-test-tools');

export function onPath(name) {
  return process.env.PATH.split(':')
    .map((folder) => join(folder, name))
    .find(existsSync);
}

/** A program from PATH, or else from a conda-forge package. Undefined, with a line that says so, if there is none. */
export function provideFromConda(program, recipe) {
  const installed = join(TOOLS, program, 'bin', program);
  if (!onPath(program) && !existsSync(installed) && onPath('micromamba')) {
    mkdirSync(TOOLS, { recursive: true });
    const install = '[ -e "$1" ] || micromamba create -qy -p "$2" -c conda-forge "$3"';
    execFileSync('flock', [TOOLS, 'sh', '-c', install, 'sh', installed, join(TOOLS, program), recipe]);
  }
  const found = onPath(program) ?? [installed].find(existsSync);
  return canRun(found, `install ${recipe} or micromamba for these tests.`) ? found : undefined;
}

/** Starts a server in a scratch folder, and returns the way to end both. */
function serve(program, argumentsIn) {
  const folder = mkdtempSync(join(tmpdir(), 'kubeferry-test-'));
  const server = spawn(program, argumentsIn(folder), {
    cwd: folder,
    stdio: 'ignore',
    env: { HOME: folder, TMPDIR: folder },
  });
  const exited = once(server, 'exit');
  const kill = () => server.kill('SIGKILL');
  process.once('exit', kill);
  return async () => {
    kill();
    await exited;
    rmSync(folder, { recursive: true, force: true });
  };
}

export const hasPrometheus = () => provide({ prometheus: '/usr/bin/prometheus' });

/** Debian's Prometheus, which scrapes these addresses, and what `publish` was last given. */
export async function startPrometheus(...others) {
  let metrics = '';
  const target = createServer((_request, response) => response.end(metrics));
  await once(target.listen(0, '127.0.0.1'), 'listening');
  const address = `127.0.0.1:${await closedPort()}`;
  const stop = serve('/usr/bin/prometheus', (folder) => {
    const job = { job_name: 'shop', static_configs: [{ targets: [`127.0.0.1:${target.address().port}`, ...others] }] };
    writeFileSync(
      join(folder, 'config.yaml'),
      JSON.stringify({ global: { scrape_interval: '1s' }, scrape_configs: [job] }),
    );
    return ['--config.file=config.yaml', '--storage.tsdb.path=data', `--web.listen-address=${address}`];
  });
  let generation = 0;
  async function holds(query) {
    const response = await fetch(`http://${address}/api/v1/query?${new URLSearchParams({ query })}`).catch(() => {});
    return response?.ok && (await response.json()).data.result.length > 0;
  }
  return {
    url: `http://${address}`,
    /** Returns once Prometheus has them. */
    async publish(...lines) {
      metrics = `${[...lines, `generation ${++generation}`].join('\n')}\n`;
      await eventually('a scrape', () => holds(`generation==${generation}`));
    },
    holds,
    async stop() {
      await stop();
      target.close();
    },
  };
}

export const findSeaweed = () => provideFromConda('weed', 'seaweedfs');

/** A real S3 server, with one bucket. `store` goes into a fleet file, and `env` to whoever uses it. */
export async function startS3() {
  const credentials = { accessKeyId: 'kubeferry', secretAccessKey: 'only-for-this-test' };
  const flags = [];
  for (const part of ['master', 'volume', 'filer', 's3'])
    flags.push(`-${part}.port=${await closedPort()}`, `-${part}.port.grpc=${await closedPort()}`);
  const endpoint = `http://127.0.0.1:${flags.at(-2).split('=')[1]}`;
  const stop = serve(findSeaweed(), (folder) => {
    const identity = {
      name: 'test',
      credentials: [{ accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey }],
      actions: ['Admin', 'Read', 'Write', 'List'],
    };
    writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));
    return [
      ...[
        'server',
        '-dir=.',
        '-ip=127.0.0.1',
        '-ip.bind=127.0.0.1',
        '-master.telemetry=false',
        '-master.volumeSizeLimitMB=256',
        '-volume.max=40',
      ],
      ...[
        '-s3',
        '-s3.config=s3.json',
        '-s3.port.iceberg=0',
        '-s3.localSocket=s3.sock',
        '-filer.localSocket=filer.sock',
        ...flags,
      ],
    ];
  });
  const client = new S3Client({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true, maxAttempts: 1 });
  const succeeds = (command) =>
    client.send(command).then(
      () => true,
      () => false,
    );
  await eventually('the S3 server', async () => {
    await succeeds(new CreateBucketCommand({ Bucket: 'fleet' }));
    return succeeds(new PutObjectCommand({ Bucket: 'fleet', Key: 'ready', Body: 'yes' }));
  });
  client.destroy();
  return {
    store: { url: 's3://fleet/team a', endpoint },
    env: {
      AWS_ACCESS_KEY_ID: credentials.accessKeyId,
      AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
      AWS_EC2_METADATA_DISABLED: 'true',
    },
    stop,
  };
}
