// How much a process grows while a snapshot streams from EtcdMember.snapshot(), through a tunnel of a real sshd, into
// the store, and back out through Backup.verify. The source is the stand-in in etcd-gateway.ts. As root, after a build:
//   npx tsx bench/snapshot-memory.ts [MIB] [plain|encrypted]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { generateIdentity, identityToRecipient } from 'age-encryption';
import { Sshd, sshdAvailable } from '../test/ssh/sshd.js';

const GOAL_MB = 150;
const [mebibytes = '2048', only] = process.argv.slice(2);
const sibling = (name) => fileURLToPath(new URL(name, import.meta.url));
if (!sshdAvailable()) process.exit(1);

const sshd = new Sshd();
const stopping = new AbortController();
try {
  await sshd.start();
  const subject = ['-subj', '/CN=etcd', '-addext', 'subjectAltName=IP:127.0.0.1'];
  const request = ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-keyout', 'tls.key', '-out', 'tls.crt', ...subject];
  execFileSync('openssl', request, { cwd: sshd.folder, stdio: 'ignore' });
  const gatewayArgs = ['--import', 'tsx', sibling('etcd-gateway.ts'), sshd.folder, String(mebibytes * 2 ** 20)];
  const gateway = spawn(process.execPath, gatewayArgs, { stdio: ['ignore', 'pipe', 'inherit'] });
  stopping.signal.onabort = () => gateway.kill();
  const etcdPort = Number(String(await once(gateway.stdout, 'data')));
  const identity = await generateIdentity();
  writeFileSync(sshd.file('store.key'), identity);

  for (const mode of only ? [only] : ['plain', 'encrypted']) {
    const encryptTo = mode === 'plain' ? [] : [await identityToRecipient(identity)];
    const setting = {
      address: `127.0.0.1:${sshd.port}`,
      ssh: sshd.settings([], { hostKeys: 'accept-new' }),
      url: `https://127.0.0.1:${etcdPort}`,
      tls: ['tls.crt', 'tls.crt', 'tls.key'].map((name) => readFileSync(sshd.file(name), 'utf8')),
      store: { url: pathToFileURL(sshd.file('store')).href, encryptTo, identityFile: sshd.file('store.key') },
    };
    // Each in a fresh process, whose high-water mark is its own.
    const args = ['--import', 'tsx', sibling('snapshot-stream.ts')];
    const result = JSON.parse(execFileSync(process.execPath, args, { input: JSON.stringify(setting) }));
    console.log(JSON.stringify({ mode, ...result }));
    if (result.growthMb >= GOAL_MB) process.exitCode = 1;
    rmSync(sshd.file('store'), { recursive: true });
  }
} finally {
  stopping.abort();
  await sshd.stop();
}
