import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Send } from './connections.js';

export interface Watched {
  metadata: { name: string; uid: string; resourceVersion: string };
  spec?: { unschedulable?: boolean };
  status?: { conditions?: { type: string; status: string; message?: string }[] };
}

interface Watcher {
  onObject(object: Watched): void;
  onRefusal(error: unknown): void;
}

/** Watches for ever. A watch may end at any time: like an informer, this goes on from the newest version that it saw. */
export async function watch(send: Send, path: string, { onObject, onRefusal }: Watcher): Promise<never> {
  const query = `${path.includes('?') ? '&' : '?'}watch=1&allowWatchBookmarks=1&resourceVersion=`;
  for (let version = ''; ; await sleep(200)) {
    const response = await send({ path: path + query + version }).catch(onRefusal);
    if (!response) continue;
    if (response.status !== 200) {
      onRefusal(new Error(`HTTP ${response.status}`));
      response.body.destroy();
      continue;
    }
    const lines = createInterface({ input: response.body });
    response.body.on('close', () => lines.close());
    try {
      for await (const line of lines) {
        const { type, object } = JSON.parse(line) as { type: string; object: Watched };
        // An API server that has just started knows no version from before its start.
        if (type === 'ERROR') version = '';
        // The objects that exist at the start come in the order of their names.
        else if (Number(object.metadata.resourceVersion) > Number(version)) version = object.metadata.resourceVersion;
        if (type !== 'ERROR' && type !== 'BOOKMARK') onObject(object);
      }
    } catch {
      // The connection was cut, perhaps in the middle of a line.
    }
  }
}
