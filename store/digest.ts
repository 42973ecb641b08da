// A bucket costs a request for each object. So a folder of many small documents has a digest beside it: a copy of each,
// with its ETag. A reader lists the folder, and fetches only those that have changed since. The digest may be old or gone.
import pLimit from 'p-limit';
import QuickLRU from 'quick-lru';
import * as z from 'zod/mini';
import { checkJson, format, type Schema } from '../model/stored/schema.js';
import { getAllJson, type Key, parseJson, type Store } from './store.js';

const READS_AT_ONCE = 32;
/** Fewer changes than this are fetched quickly enough. */
const WORTH_A_DIGEST = 100;

const COPY = z.object({ name: z.string(), etag: z.string(), text: z.string() });
const DIGEST = z.object({ format, copies: z.array(COPY) });

type Copy = z.infer<typeof COPY>;

/** By folder: the names that this process has written since it last began a digest, and whether it is at one now. */
const changes = new QuickLRU<string, { names: Set<string>; isDigesting: boolean }>({ maxSize: 1000 });

export async function getAllByDigest<T>(store: Store, folder: Key, schema: Schema<T>): Promise<T[]> {
  if (store.etags === undefined) return getAllJson(store, folder, schema);
  const copies = await currentCopies(store, folder, store.etags(folder));
  return copies.map(({ name, text }) => parseJson(store, [...folder, name], schema, text));
}

/** Tells of a document that has been written. Once there are enough of them, it brings the folder's digest up to date. */
export async function digestIfDue(store: Store, key: Key): Promise<void> {
  if (store.etags === undefined) return;
  const folder = key.slice(0, -1);
  const changed = changes.get(store.locate(folder)) ?? { names: new Set(), isDigesting: false };
  changes.set(store.locate(folder), changed);
  changed.names.add(store.locate(key));
  // One at a time: each would fetch what the other has, and the older might land last.
  if (changed.names.size < WORTH_A_DIGEST || changed.isDigesting) return;
  changed.names.clear();
  changed.isDigesting = true;
  try {
    const copies = await currentCopies(store, folder, store.etags(folder));
    await store.put(digestKey(folder), JSON.stringify({ format: 1, copies }));
  } finally {
    changed.isDigesting = false;
  }
}

async function currentCopies(store: Store, folder: Key, listing: Promise<Map<string, string>>): Promise<Copy[]> {
  const [etags, stored] = await Promise.all([listing, store.get(digestKey(folder))]);
  const digest = checkJson(DIGEST, stored ?? '');
  const known = new Map(digest.ok ? digest.value.copies.map((copy) => [copy.name, copy]) : []);
  const copies = await pLimit(READS_AT_ONCE).map(etags, async ([name, etag]) => {
    const copy = known.get(name);
    if (etag !== '' && copy?.etag === etag) return [copy];
    const text = await store.get([...folder, name]);
    return text === undefined ? [] : [{ name, etag, text }];
  });
  return copies.flat();
}

function digestKey(folder: Key): Key {
  return [...folder.slice(0, -1), `${folder.at(-1)}-digest.json`];
}
