import { z } from 'zod';
import { parseDuration } from '../duration.js';
import { isMap } from '../yaml/load.js';
import { parseAddress } from './address.js';

/** For what becomes part of a workflow ID, a store key or a path on a host. */
export const NAME = /^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$/;
export const NAME_RULE = 'letters, digits, ".", "_" and "-", starting with a letter or digit, 63 at most';

/** A scalar that `accepts` the text of. YAML reads `2024` as a number, which its author meant as text. */
export function text(expected: string, accepts: (value: string) => boolean = (value) => value !== '') {
  return z
    .preprocess(asText, z.string({ error: `must be ${expected}` }).refine(accepts, `must be ${expected}`))
    .meta({ type: ['string', 'number'], description: expected });
}

function asText(value: unknown): unknown {
  return typeof value === 'number' ? String(value) : value;
}

function asFlag(value: unknown): unknown {
  return typeof value === 'string' && /^(true|yes|on|false|no|off)$/i.test(value)
    ? /^(true|yes|on)$/i.test(value)
    : value;
}

function asWhole(value: unknown): unknown {
  return typeof value === 'string' && /^(0|[1-9]\d{0,8})$/.test(value) ? Number(value) : value;
}

/** Has a rule about several keys judged even where another key is wrong. It then sees what was written, of any type. */
export const ALWAYS = { when: ({ value }: z.core.ParsePayload) => isMap(value) };

/** For a rule that is judged `ALWAYS`. */
export function ifText(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export const name = text(`a name (${NAME_RULE})`, (value) => NAME.test(value));
export const path = text('a path', (value) => /^\P{Cc}+$/u.test(value));
export const address = text('an address such as host, user@host or user@host:22', (value) => !!parseAddress(value));
export const flag = z.preprocess(asFlag, z.boolean({ error: 'must be true or false' }));
export const duration = text('a duration with its unit, such as 90s, 15m or 1h30m', (value) => !!parseDuration(value));
export const variable = text('the name of an environment variable', (value) => /^[A-Za-z_]\w*$/.test(value));

/** A password in it would be stored with the run. */
export const webAddress = text('an http:// or https:// URL with no password in it', (value) => {
  const url = URL.canParse(value) ? new URL(value) : undefined;
  return /^https?:$/.test(url?.protocol ?? '') && url?.username === '' && url.password === '';
});

export const labels = z.record(
  z.string(),
  z
    .preprocess(
      (value) => (typeof value === 'boolean' ? String(value) : asText(value)),
      z.string({ error: 'must be text ("" for a label with no value)' }),
    )
    .meta({ type: ['string', 'number', 'boolean'] }),
  { error: 'must be a map of labels and their values' },
);

export function whole(least: number, most: number) {
  const error = `must be a whole number from ${least} to ${most}`;
  return z.preprocess(asWhole, z.int({ error }).min(least, { error }).max(most, { error }));
}

export function oneOf<const T extends readonly [string, ...string[]]>(...values: T) {
  return z.enum(values, { error: `must be ${values.join(' or ')}` });
}

export function list<T extends z.ZodType>(item: T) {
  return z.array(item, { error: 'must be a list' });
}

/** A list, of which one item may be written alone. */
export function oneOrMore<T extends z.ZodType>(item: T) {
  return z.preprocess((value) => (Array.isArray(value) ? value : [value]), list(item)).meta({ oneOrMore: true });
}

export function namedList<T extends z.ZodType<{ name: string }>>(item: T) {
  return list(item).superRefine(
    (items, context) => {
      const seen = new Set<string>();
      for (const [index, each] of items.entries()) {
        if (!isMap(each) || typeof each.name !== 'string') continue;
        if (seen.has(each.name))
          context.addIssue({ code: 'custom', path: [index, 'name'], message: 'is used twice', input: {} });
        seen.add(each.name);
      }
    },
    { when: ({ value }) => Array.isArray(value) },
  );
}

export function map<T extends z.ZodRawShape>(shape: T) {
  return z.strictObject(shape, { error: 'must be a map of keys and values' });
}
