import { z } from 'zod';
import { API_VERSION } from '../api-version.js';
import { parseDuration } from '../duration.js';
import { isRelease, parseTarget } from '../version.js';
import { parseAddress } from './address.js';
import { fixMistake, waiverMistake } from './check-names.js';

/** For cluster names and run IDs, which become parts of workflow IDs and store keys. */
export const NAME = /^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$/;
export const NAME_RULE = 'letters, digits, ".", "_" and "-", starting with a letter or digit, 63 at most';

/** A scalar that `accepts` the text of. YAML reads `2024` as a number, which its author meant as text. */
function text(expected: string, accepts: (value: string) => boolean = (value) => value !== '') {
  return z.preprocess(
    (value) => (typeof value === 'number' ? String(value) : value),
    z.string({ error: `must be ${expected}` }).refine(accepts, `must be ${expected}`),
  );
}

const name = text(`a name (${NAME_RULE})`, (value) => NAME.test(value));
const path = text('a path');
const flag = z.boolean({ error: 'must be true or false' });
const address = text('an address such as host, user@host or user@host:22', (value) => !!parseAddress(value));
const duration = text('a duration with its unit, such as 90s, 15m or 1h30m', (value) => !!parseDuration(value));
const target = text('a version such as "1.33.4", or a minor such as "1.33"', (value) => !!parseTarget(value));
const release = text('a full version such as "1.32.3"', (value) => isRelease(parseTarget(value) ?? ''));

function whole(least: number, most: number) {
  const error = `must be a whole number from ${least} to ${most}`;
  return z.int({ error }).min(least, { error }).max(most, { error });
}

function oneOf<const T extends readonly [string, ...string[]]>(...values: T) {
  return z.enum(values, { error: `must be ${values.join(' or ')}` });
}

function list<T extends z.ZodType>(item: T) {
  return z.array(item, { error: 'must be a list' });
}

function map<T extends z.ZodRawShape>(shape: T) {
  return z.strictObject(shape, { error: 'must be a map of keys and values' });
}

function checkName(mistake: (name: string) => string | undefined) {
  return z.string({ error: 'must be the name of a check' }).superRefine((value, context) => {
    const message = mistake(value);
    if (message !== undefined) context.addIssue({ code: 'custom', message, input: value });
  });
}

const waiver = map({
  check: checkName(waiverMistake),
  reason: text('a reason, for the record', (value) => value.trim() !== '' && value.length <= 1000),
  nodes: list(text('a Node name')).min(1, 'must name at least one node').optional(),
  until: text('a date such as 2027-03-01', (value) => z.iso.date().safeParse(value).success).optional(),
});

const ssh = map({
  user: text('a user name'),
  port: whole(1, 65_535),
  identityFile: path,
  jump: z.preprocess((value) => (Array.isArray(value) ? value : [value]), list(address)),
  knownHostsFile: path,
  hostKeys: oneOf('strict', 'accept-new'),
}).partial();

/** What `defaults` holds, and a cluster may override. */
const settings = map({
  via: list(release),
  ssh,
  controlPlane: map({ patches: text('an absolute path on the nodes', (value) => value.startsWith('/')) }).partial(),
  drain: map({ timeout: duration, deleteEmptyDirData: flag, deleteUnmanagedPods: flag }).partial(),
  retries: whole(0, 100),
  onFailure: oneOf('wait', 'rollback-node'),
  drift: oneOf('keep', 'block'),
  fix: list(checkName(fixMistake)),
  ignore: list(waiver),
}).partial();

const cluster = map({
  name,
  hosts: list(address).min(1, 'must name at least one control-plane host'),
  target: target.optional(),
  nodes: z.record(z.string(), map({ address, ssh }).partial(), { error: 'must be a map by Node name' }).optional(),
  ...settings.shape,
});

const store = map({
  url: text('a folder, or a file:// URL', (value) => value !== '' && !/^(?!file:)[a-z][a-z0-9+.-]*:\/\//i.test(value)),
  encryptTo: list(text('an age public key (age1...)', (value) => /^age1[02-9ac-hj-np-z]{58,}$/.test(value))),
  identityFile: path,
})
  .partial()
  .refine((value) => !value.encryptTo?.length || value.identityFile !== undefined, {
    path: ['encryptTo'],
    error: 'needs store.identityFile beside it, since a run proves that it can decrypt its backup',
  });

export const fleetSchema = map({
  apiVersion: z.literal(API_VERSION, { error: `must be ${API_VERSION}` }),
  name: text('a name').optional(),
  target: target.optional(),
  engine: oneOf('auto', 'embedded', 'shared').optional(),
  defaults: settings.optional(),
  store: store.optional(),
  clusters: list(cluster)
    .min(1, 'must list at least one cluster')
    .superRefine((clusters, context) => {
      const seen = new Set<string>();
      clusters.forEach(({ name }, index) => {
        if (seen.has(name)) context.addIssue({ code: 'custom', path: [index, 'name'], message: 'is used twice' });
        seen.add(name);
      });
    }),
});

export type FleetFile = z.infer<typeof fleetSchema>;
export type SshKeys = z.infer<typeof ssh>;
