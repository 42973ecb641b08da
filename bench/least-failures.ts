// What the two events that no upgrade can avoid cost the probe, on a cluster where nothing else happens:
// npx tsx bench/least-failures.ts
import { setTimeout as sleep } from 'node:timers/promises';
import type { LabCluster } from '../lab/cluster/lab-cluster.js';
import { down, up } from '../lab/index.js';

const NODES = ['cp1', 'cp2', 'cp3'];
const [HANDOVERS, STOPS] = [120, 36];

const ETCD = `etcd() {
  (cd /etc/kubernetes/pki/etcd && curl -fsS --cacert ca.crt --cert peer.crt --key peer.key "https://127.0.0.1:2379/v3/maintenance/$1" -d "$2")
}`;

// A changed annotation makes it a new pod, which the kubelet starts with no back-off.
const RESTART_API_SERVER = `rule=(INPUT ! -i lo -p tcp --dport 6443 --syn -j REJECT --reject-with tcp-reset)
manifest=/etc/kubernetes/manifests/kube-apiserver.yaml
iptables -I "\${rule[@]}"
sleep 1
pid=$(pgrep -x kube-apiserver)
kill -TERM "$pid"
sleep 1.5
sed -e '/^    stopped:/d' -e "s/^  annotations:/&\\n    stopped: at-$(date +%s)/" "$manifest" >/root/manifest
mv /root/manifest "$manifest"
sleep 0.5
kill -KILL "$pid" || true
until curl -fsk -m 2 https://127.0.0.1:6443/readyz; do sleep 0.3; done
iptables -D "\${rule[@]}"`;

async function etcdStatus(cluster: LabCluster, node: string): Promise<{ id: string; leads: boolean }> {
  const { header, leader } = JSON.parse(await cluster.sh(node, `${ETCD}; etcd status {}`));
  return { id: header.member_id, leads: header.member_id === leader };
}

async function handOver(cluster: LabCluster): Promise<void> {
  const members = await Promise.all(NODES.map((node) => etcdStatus(cluster, node)));
  const index = members.findIndex(({ leads }) => leads);
  const target = JSON.stringify({ targetID: members[(index + 1) % NODES.length]?.id });
  await sleep(200);
  await cluster.sh(NODES[index] as string, `${ETCD}; etcd transfer-leadership '${target}'`);
}

async function count(what: string, times: number, event: (number: number) => Promise<unknown>): Promise<void> {
  const probe = await cluster.probe();
  for (let number = 0; number < times; number++) await event(number);
  const { failed, requests } = await probe.stop();
  console.log(`${times} ${what}: ${failed.length} of ${requests} requests failed.`);
  for (const line of failed) console.log(`  ${line}`);
}

const name = `bench-${process.pid}`;
const cluster = await up(name, { version: '1.32.3', controlPlanes: 3, workers: 0, endpoint: 'stock-haproxy' });
try {
  await count("handovers of etcd's lead", HANDOVERS, () => handOver(cluster));
  await count('stops of an API server', STOPS, (number) =>
    cluster.sh(NODES[number % NODES.length] as string, RESTART_API_SERVER),
  );
} finally {
  await down(name);
}
