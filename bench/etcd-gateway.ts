// A stand-in for etcd's JSON gateway, not a real etcd. It sends a snapshot of random pages in the gateway's framing:
// one JSON line for each 32 KiB, and the SHA-256 last. Arguments: a folder with tls.crt and tls.key, and the size.
import { createHash, randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { Readable } from 'node:stream';

const [folder, size] = process.argv.slice(2);
const [cert, key] = ['tls.crt', 'tls.key'].map((name) => readFileSync(join(folder, name)));
const lineOf = (blob) => `${JSON.stringify({ result: { blob: blob.toString('base64') } })}\n`;

function* lines() {
  const hash = createHash('sha256');
  const blob = randomBytes(32 * 1024);
  const line = Buffer.from(lineOf(blob));
  for (let sent = 0; sent < Number(size); sent += blob.length) {
    hash.update(blob);
    yield line;
  }
  yield lineOf(hash.digest());
}

const server = createServer({ cert, key, ca: cert, requestCert: true }, (_request, response) =>
  Readable.from(lines()).pipe(response),
);
server.listen(0, '127.0.0.1', () => console.log(server.address().port));
