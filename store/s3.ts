import { Readable } from 'node:stream';
import QuickLRU from 'quick-lru';
import { Fault, messageOf, systemCode } from '../model/fault.js';
import type { StoreSpec } from '../model/fleet/spec.js';
import { scrub } from '../model/text.js';
import { decodePart, encodePart } from './keys.js';
import { type S3, s3For, s3Libraries } from './s3-client.js';
import type { Key, Store } from './store.js';

const PART_BYTES = 8 * 2 ** 20;
const LARGE_TEXT = 2 ** 16;

/** A large cluster's plan is read several times for each node. The server is still asked whether it has changed. */
const largeTexts = new QuickLRU<string, { etag?: string; text: string }>({ maxSize: 16 });

export class S3Store implements Store {
  private readonly bucket: string;
  private readonly prefix: string[];

  constructor(private readonly spec: StoreSpec) {
    const [bucket = '', ...prefix] = spec.url.slice('s3://'.length).split('/').filter(Boolean);
    this.bucket = bucket;
    this.prefix = prefix;
  }

  locate(key: Key): string {
    return `s3://${this.bucket}/${this.object(key).Key}`;
  }

  put(key: Key, content: string | AsyncIterable<Uint8Array>): Promise<void> {
    return this.request('write', key, async ({ sdk, client }) => {
      if (typeof content === 'string')
        return void (await client.send(new sdk.PutObjectCommand({ ...this.object(key), Body: content })));
      // An object appears only when its last part is in, and an upload whose source fails is aborted.
      const [, { Upload }] = await s3Libraries();
      const params = { ...this.object(key), Body: Readable.from(content, { objectMode: false }) };
      await new Upload({ client, params, partSize: PART_BYTES, queueSize: 2 }).done();
    });
  }

  async create(key: Key, content: string): Promise<boolean> {
    // Looking first keeps the first entry standing on a server that ignores the condition.
    if ((await this.get(key)) !== undefined) return false;
    return this.request('write', key, async ({ sdk, client }) => {
      try {
        await client.send(new sdk.PutObjectCommand({ ...this.object(key), Body: content, IfNoneMatch: '*' }));
        return true;
      } catch (error) {
        if (statusOf(error) === 412) return false;
        throw error;
      }
    });
  }

  get(key: Key): Promise<string | undefined> {
    return this.request('read', key, async ({ sdk, client }) => {
      const place = this.locate(key);
      const known = largeTexts.get(place);
      try {
        const command = new sdk.GetObjectCommand({ ...this.object(key), IfNoneMatch: known?.etag });
        const { Body, ETag } = await client.send(command);
        const text = await Body?.transformToString();
        if (text && text.length >= LARGE_TEXT) largeTexts.set(place, { etag: ETag, text });
        return text;
      } catch (error) {
        if (known && statusOf(error) === 304) return known.text;
        if (error instanceof sdk.NoSuchKey) return undefined;
        throw error;
      }
    });
  }

  getEach(folder: Key, names: readonly string[]): Promise<(string | undefined)[]> {
    return Promise.all(names.map((name) => this.get([...folder, name])));
  }

  async *read(key: Key): AsyncGenerator<Uint8Array> {
    const { Body } = await this.request('read', key, ({ sdk, client }) =>
      client.send(new sdk.GetObjectCommand(this.object(key))),
    );
    try {
      yield* Body as Readable;
    } catch (error) {
      throw this.fault('read', key, error);
    }
  }

  async list(key: Key): Promise<string[]> {
    const names = (await this.below(key, '/')).map(({ name }) => name.replace(/\/$/, ''));
    return [...new Set(names)].filter(Boolean).map(decodePart).sort();
  }

  async etags(key: Key): Promise<Map<string, string>> {
    const objects = (await this.below(key, '/')).filter(({ name }) => /^[^/]+$/.test(name));
    return new Map(objects.map(({ name, etag = '' }) => [decodePart(name), etag]));
  }

  async remove(key: Key): Promise<void> {
    const own = this.object(key).Key;
    for (const path of [...(await this.below(key)).map(({ name }) => `${own}/${name}`), own]) {
      await this.request('remove', key, ({ sdk, client }) =>
        client.send(new sdk.DeleteObjectCommand({ Bucket: this.bucket, Key: path })),
      );
    }
  }

  private below(key: Key, Delimiter?: string): Promise<{ name: string; etag?: string }[]> {
    return this.request('list', key, async ({ sdk, client }) => {
      const found: { Key?: string; ETag?: string }[] = [];
      const query = { Bucket: this.bucket, Prefix: `${this.object(key).Key}/`, Delimiter };
      for await (const { Contents = [], CommonPrefixes = [] } of sdk.paginateListObjectsV2({ client }, query))
        found.push(...Contents, ...CommonPrefixes.map(({ Prefix }) => ({ Key: Prefix })));
      return found.flatMap(({ Key, ETag }) =>
        Key === undefined ? [] : { name: Key.slice(query.Prefix.length), etag: ETag },
      );
    });
  }

  private object(key: Key): { Bucket: string; Key: string } {
    return { Bucket: this.bucket, Key: [...this.prefix, ...key.map(encodePart)].join('/') };
  }

  private async request<T>(verb: string, key: Key, send: (s3: S3) => Promise<T>): Promise<T> {
    try {
      return await send(await s3For(this.spec));
    } catch (error) {
      throw error instanceof Fault ? error : this.fault(verb, key, error);
    }
  }

  private fault(verb: string, key: Key, error: unknown): Fault {
    const status = statusOf(error);
    const name = error instanceof Error ? error.name : '';
    const said = scrub(messageOf(error)).replace(/\.$/, '').slice(0, 400);
    const cause = status
      ? `${name} (HTTP ${status})${said && said !== name ? `: ${said}` : ''}`
      : said || systemCode(error);
    const denied = status === 401 || status === 403 || /Credentials|ExpiredToken/.test(name);
    const remedy = denied
      ? 'Give the command and every worker credentials for the bucket, in ~/.aws/credentials, or as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.'
      : /CERT|SIGNATURE/.test(systemCode(error) ?? '')
        ? "Name the service's CA in store.caFile."
        : 'Check store.url and store.endpoint, and that the bucket exists.';
    const passing = denied || status === undefined || status >= 500 || status === 409 || status === 429;
    return new Fault('store', `Cannot ${verb} ${this.locate(key)}: ${cause}.`, remedy, { passing });
  }
}

function statusOf(error: unknown): number | undefined {
  return (error as { $metadata?: { httpStatusCode?: number } } | undefined)?.$metadata?.httpStatusCode;
}
