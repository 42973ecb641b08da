import {
  boolCoreTag,
  defineScalarTag,
  EVENT_ID,
  FAILSAFE_SCHEMA,
  getScalarValue,
  loadAll,
  mergeTag,
  NOT_RESOLVED,
  nullCoreTag,
  parseEvents,
} from 'js-yaml';

/** Only a number that prints as it was written: a name such as 007 or 0x10 must stay as it is. */
const plainIntTag = defineScalarTag('tag:yaml.org,2002:int', {
  implicit: true,
  resolve: (source) => (/^(0|-?[1-9]\d{0,14})$/.test(source) ? Number(source) : NOT_RESOLVED),
  identify: Number.isInteger,
});

// No floats: an unquoted 1.30 must stay "1.30".
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, boolCoreTag, plainIntTag, mergeTag);

/** Decodes UTF-8, or UTF-16 with its byte-order mark. */
export function decodeText(bytes: Uint8Array): string {
  const mark = ((bytes[0] ?? 0) << 8) | (bytes[1] ?? 0);
  const encoding = mark === 0xfffe ? 'utf-16le' : mark === 0xfeff ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding).decode(bytes);
}

/** The documents that hold something: a trailing `---` makes an empty one. */
export function loadDocuments(source: string): unknown[] {
  return loadAll(source, { schema: SCHEMA }).filter((document) => document !== null && document !== '');
}

interface Collection {
  path: string[];
  isMap: boolean;
  key?: string;
  items: number;
}

/** Returns a look-up from a path to its line, or to the line of its nearest parent that is written out. */
export function lineFinder(source: string): (path: readonly PropertyKey[]) => number {
  const offsets = new Map<string, number>();
  const open: Collection[] = [];
  for (const event of parseEvents(source, {})) {
    if (event.type === EVENT_ID.DOCUMENT) continue;
    if (event.type === EVENT_ID.POP) {
      open.pop();
      continue;
    }
    const parent = open.at(-1);
    const offset =
      event.type === EVENT_ID.SCALAR
        ? event.valueStart
        : event.type === EVENT_ID.ALIAS
          ? event.anchorStart
          : event.start;
    if (parent?.isMap && parent.key === undefined && event.type === EVENT_ID.SCALAR) {
      parent.key = getScalarValue(source, event);
      offsets.set(JSON.stringify([...parent.path, parent.key]), offset);
      continue;
    }
    const path = parent ? [...parent.path, parent.key ?? String(parent.items++)] : [];
    if (parent?.isMap) parent.key = undefined;
    else offsets.set(JSON.stringify(path), offset);
    if (event.type === EVENT_ID.MAPPING || event.type === EVENT_ID.SEQUENCE) {
      open.push({ path, isMap: event.type === EVENT_ID.MAPPING, items: 0 });
    }
  }
  return (path) => {
    for (let length = path.length; length >= 0; length--) {
      const offset = offsets.get(JSON.stringify(path.slice(0, length).map(String)));
      if (offset !== undefined && offset >= 0) return source.slice(0, offset).split('\n').length;
    }
    return 1;
  };
}
