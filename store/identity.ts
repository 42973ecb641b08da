import { randomUUID } from 'node:crypto';
import * as z from 'zod/mini';
import { Fault } from '../model/fault.js';
import { getJson, type Key, type Store, toJson } from './store.js';

const KEY: Key = ['store.json'];
const IDENTITY = z.object({ id: z.string() });

/** By place and ID. It is shared, since each step opens the store anew. */
const confirmedAt = new Map<string, number>();

/** A store gets its ID with the first run that begins there. */
export async function identify(store: Store): Promise<string> {
  const known = await getJson(store, KEY, IDENTITY);
  if (known) return known.id;
  await store.create(KEY, toJson({ id: randomUUID() }));
  return identify(store);
}

/**
 * A store that must be the one with this ID. An empty mount point would otherwise take writes that are lost when the
 * real store is back, and its silence would pass for "nothing is recorded".
 */
export class KnownStore implements Store {
  readonly etags: Store['etags'];

  /** `trustMs` is how long one look stands. */
  constructor(
    private readonly store: Store,
    private readonly id: string,
    private readonly trustMs: number,
  ) {
    this.etags = store.etags?.bind(store);
  }

  async put(key: Key, content: string | AsyncIterable<Uint8Array>): Promise<void> {
    await this.confirm();
    await this.store.put(key, content);
  }

  async create(key: Key, content: string): Promise<boolean> {
    await this.confirm();
    return this.store.create(key, content);
  }

  async remove(key: Key): Promise<void> {
    await this.confirm();
    await this.store.remove(key);
  }

  async get(key: Key): Promise<string | undefined> {
    const text = await this.store.get(key);
    if (text === undefined) await this.confirm();
    return text;
  }

  async getEach(folder: Key, names: readonly string[]): Promise<(string | undefined)[]> {
    const texts = await this.store.getEach(folder, names);
    if (texts.every((text) => text === undefined)) await this.confirm();
    return texts;
  }

  async list(key: Key): Promise<string[]> {
    const names = await this.store.list(key);
    if (names.length === 0) await this.confirm();
    return names;
  }

  read(key: Key): AsyncIterable<Uint8Array> {
    return this.store.read(key);
  }

  locate(key: Key): string {
    return this.store.locate(key);
  }

  private async confirm(): Promise<void> {
    const which = `${this.locate(KEY)} ${this.id}`;
    if (performance.now() - (confirmedAt.get(which) ?? Number.NEGATIVE_INFINITY) < this.trustMs) return;
    const [text] = await this.store.getEach([], KEY);
    if (!text?.includes(this.id)) {
      const message = `The run's store is out of reach: ${this.locate(KEY)} is ${text === undefined ? 'missing' : "another store's"}.`;
      const remedy = 'Mount it again. The command and every worker must reach the same store at store.url.';
      throw new Fault('store', message, remedy, { passing: true });
    }
    confirmedAt.set(which, performance.now());
  }
}
