import { once } from 'node:events';
import { createServer } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';

/** A server on a free loopback port, which counts its connections. By default it hangs up at once. */
export async function listen(serve = (socket) => socket.destroy()) {
  const sockets = new Set();
  const server = createServer((socket) => {
    listener.connections++;
    sockets.add(socket.on('error', () => {}));
    serve(socket);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const listener = {
    port: server.address().port,
    connections: 0,
    drop() {
      for (const socket of sockets) socket.destroy();
    },
    close() {
      listener.drop();
      return new Promise((resolve) => server.close(resolve));
    },
  };
  return listener;
}

export async function closedPort() {
  const listener = await listen();
  await listener.close();
  return listener.port;
}

/** Polls until `look` returns something, and returns that. */
export async function eventually(what, look, timeoutMs = 240_000) {
  const deadline = Date.now() + timeoutMs;
  // Ever more slowly, so that on a busy machine the asking does not starve what is asked about.
  for (let pause = 50; ; pause = Math.min(pause * 1.5, 2000)) {
    const found = await look();
    if (found) return found;
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    await sleep(pause);
  }
}
