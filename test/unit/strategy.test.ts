import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { nextLeader, restartSeconds } from '../../model/plan/restart.js';
import { withReviewedStrategy } from '../../model/plan/review.js';
import { script } from '../../remote/host/script.js';
import { FAILED, planned } from './check-cases.js';

function strategies(change, from?, to?) {
  const { hops, findings } = planned(
    (made) => {
      made.facts.spec.controlPlane.strategy = 'single-restart';
      for (const name of ['cp2', 'cp3']) made.facts.nodes.push({ ...structuredClone(made.cp), name });
      change(made);
    },
    from,
    to,
  );
  const reasons = findings
    .filter(({ check }) => check === 'single-restart')
    .map(({ message }) => message.split('because ')[1]);
  return [...hops.map(({ strategy }) => strategy), ...reasons].join(' ');
}

const everyEtcd = (version) => (made) => {
  made.runEtcd(version);
  for (const node of made.facts.nodes.slice(-2)) Object.assign(node, { host: made.cp.host, etcd: made.cp.etcd });
};

it.each([
  ['three healthy control planes', () => {}, /^single-restart$/],
  ['no wish for it', ({ facts }) => (facts.spec.controlPlane.strategy = 'kubeadm'), /^kubeadm$/],
  ['one control plane', ({ facts }) => facts.nodes.splice(-2), /^single-restart$/],
  [
    'auto',
    ({ facts }) => (facts.spec.controlPlane.strategy = 'auto'),
    /^single-restart the control planes are healthy/,
  ],
  ['two control planes', ({ facts }) => facts.nodes.pop(), /^kubeadm .*has 2 control planes/],
  ['a member that is down', ({ cp }) => (cp.etcd = FAILED), /^kubeadm cp1 is not healthy/],
  ['no kubectl', ({ cp }) => delete cp.host.value.packages.installed.kubectl, /^kubeadm cp1 has no kubectl/],
  ['a newer etcd', everyEtcd('3.5.21'), /^kubeadm etcd 3.5.21 is newer/],
  [
    'rootless pods',
    ({ configure }) => configure((each) => (each.featureGates = { RootlessControlPlane: true })),
    /^kubeadm .*Rootless/,
  ],
])('chooses the strategy for %s', (_name, change, expected) => {
  expect(strategies(change)).toMatch(expected);
});

it('chooses hop by hop', () => {
  expect(strategies(() => {}, '1.32.3', '1.34.3')).toMatch(/^single-restart kubeadm etcd changes its minor/);
  expect(strategies(() => {}, '1.31.4', '1.31.9')).toMatch(/^kubeadm .*cannot run its preflight/);
});

it('lets the script swap etcd only to the same or a later patch', () => {
  const pairs = ['3.5.9-0 3.5.16-0', 'v3.5.16 3.5.16-0', '3.5.16-0 3.5.9-0', '3.5.16-0 3.6.5-0', 'latest 3.5.16-0'];
  const input = script('swap-lib') + pairs.map((pair) => `is_patch_step ${pair} && printf y || printf n\n`).join('');
  expect(execFileSync('bash', { input, encoding: 'utf8' })).toBe('yynnn');
});

it('keeps the old API server alive until a slow kubelet stops it, so that the kubelet does not start it again', () => {
  const input = `${script('swap-lib')}
    bash -c 'trap "trap \\"echo stopped by the kubelet; exit\\" TERM" TERM; while sleep 0.05; do :; done' & server=$!
    processes_of() { if kill -0 $server 2>/dev/null; then echo $server; fi; }
    api_listens() { false; }
    refuse_new_clients() { :; }
    slow_kubelet() { { sleep 1; kill $server || true; } & }
    sleep 0.5
    stop_api_server slow_kubelet`;
  expect(execFileSync('bash', { input, encoding: 'utf8' })).toContain('stopped by the kubelet');
});

it.each([
  ['kubeadm', /^kubeadm the saved plan says so.$/],
  ['single-restart', /^single-restart /],
])('holds `auto` to a saved plan whose hop has %s', (strategy, expected) => {
  const reviewed = { hops: [{ to: '1.32.3', strategy }] };
  const hold = ({ facts }) => {
    facts.spec = withReviewedStrategy({ ...facts.spec, controlPlane: { strategy: 'auto' } }, reviewed);
  };
  expect(strategies(hold)).toMatch(expected);
});

it("gives the static pods the setting's time, and more for a large etcd", () => {
  expect([
    restartSeconds({}, 2e6),
    restartSeconds({}, 2 ** 32),
    restartSeconds({ restartTimeout: '10m' }, 2 ** 30),
  ]).toEqual([180, 660, 720]);
});

it.each([
  ['a follower', 'b', 0, 'abc', undefined],
  ['the first', 'a', 0, 'abc', 'c'],
  ['the second', 'b', 1, 'abc', 'a'],
  ['the last', 'c', 2, 'abc', 'b'],
  ['a leader whose forerunner is down', 'c', 2, 'a-c', 'a'],
  ['the only member', 'a', 0, 'a', undefined],
])("chooses etcd's next leader before %s restarts", (_name, leader, index, ids, next) => {
  const members = [...ids].map((memberId) => (memberId === '-' ? undefined : { memberId, leader, errors: [] }));
  expect(nextLeader(members, index)?.memberId).toBe(next);
});
