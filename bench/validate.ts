// Times `validate` on 1,000 clusters, and its refusal of files past the limits: `npm run build && npx tsx bench/validate.ts`.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

const CLI = fileURLToPath(new URL('../dist/cli/main.js', import.meta.url));
const RUNS = 5;
const HEAD = 'apiVersion: kubeferry/v1\n';

const times = (length: number, line: (index: number) => string): string =>
  Array.from({ length }, (_, index) => line(index)).join('');

function fleet(clusters: number, timeout = '20m'): string {
  const cluster = (index: number): string => `  - <<: *site
    name: c${index}
    labels: { ring: r${index % 10} }
    hosts: [cp1.c${index}.example, cp2.c${index}.example, cp3.c${index}.example]
    drain: { timeout: ${timeout} }
    nodes: { w1: { address: w1.c${index}.example } }
`;
  return `${HEAD}x-site: &site
  ssh: { user: ops, jump: ops@bastion.example }
  windows: [{ days: [sat], start: "22:00", duration: 8h, timeZone: Europe/Berlin }]
clusters:
${times(clusters, cluster)}waves:
${times(Math.min(10, clusters), (index) => `  - { name: r${index}, select: { ring: r${index} } }\n`)}`;
}

const CASES: [label: string, text: string, exitCode: number][] = [
  ['1 cluster', fleet(1), 0],
  ['1,000 clusters', fleet(1000), 0],
  ['1,000 mistakes', fleet(1000, '20'), 2],
  [
    'aliases that multiply',
    `${HEAD}x-0: &a0 x\n${times(20, (n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`)}]\n`)}`,
    2,
  ],
  ['a million brackets', `${HEAD}clusters: ${'['.repeat(1e6)}`, 2],
  ['64 MiB', '#'.repeat(2 ** 26), 2],
];

const folder = mkdtempSync(join(tmpdir(), 'kubeferry-bench-'));
try {
  console.log(`${cpus().length} × ${cpus()[0]?.model}, load ${loadavg()[0]?.toFixed(1)}. Medians of ${RUNS} runs:`);
  for (const [label, text, exitCode] of CASES) {
    writeFileSync(join(folder, 'fleet.yaml'), text);
    const runs = Array.from({ length: RUNS }, () => {
      // The processor's time says more than the clock's on a busy machine.
      const script = 'TIMEFORMAT="%R %U %S"; time "$@" &>/dev/null';
      const { status, stderr } = spawnSync('bash', ['-c', script, '-', process.execPath, CLI, 'validate'], {
        cwd: folder,
        env: { ...process.env, LC_ALL: 'C' },
      });
      if (status !== exitCode) throw new Error(`${label}: validate exited with ${status}, not ${exitCode}`);
      const [clock = 0, user = 0, system = 0] = String(stderr).split(' ').map(Number);
      return { clock, processor: user + system };
    });
    const median = (key: 'clock' | 'processor') =>
      runs
        .map((run) => run[key])
        .sort((a, b) => a - b)
        [RUNS >> 1]?.toFixed(2);
    console.log(`${label.padEnd(22)} ${median('clock')} s, of processor time ${median('processor')} s`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
