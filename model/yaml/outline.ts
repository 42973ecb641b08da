import { EVENT_ID, type Event, getScalarValue, SCALAR_STYLE, YAMLException } from 'js-yaml';
import { quoted } from '../text.js';

export const MOST_DEPTH = 32;
export const MOST_VALUES = 500_000;
const MOST_CHARACTERS = 16 * 2 ** 20;

/** Where a value is written, and how large it is once its aliases are expanded. An alias shares its anchor's place. */
interface Place {
  offset: number;
  values: number;
  characters: number;
  depth: number;
  isMap: boolean;
  isOpen: boolean;
  /** By key or by index. `offset` is the key's. */
  children?: Map<string, { offset: number; place: Place }>;
  merged?: Place[];
  /** The key whose value comes next. */
  key?: { text: string; offset: number };
}

export interface Outline {
  /** Of what is at that path in a document, or of its nearest parent that is written out. */
  offsetOf(document: number, path: readonly PropertyKey[]): number;
  startOf(document: number): number;
  /** Valid to the parser, and most likely not what its author meant. */
  doubts: { offset: number; text: string }[];
}

/** Walks the text once, so that a file whose aliases multiply is refused before anything follows them. */
export function outlineOf(source: string, events: readonly Event[]): Outline {
  const roots: Place[] = [];
  const open: Place[] = [];
  const anchors = new Map<string, Place>();
  const doubts: Outline['doubts'] = [];
  let offset = 0;
  let values = 0;
  let characters = 0;
  const refuse = (why: string): never => YAMLException.throwAt(source, offset, why);

  const finish = (place: Place, at: number, text = ''): void => {
    const parent = open.at(-1);
    if (parent === undefined) return void roots.push(place);
    parent.values += place.values;
    parent.characters += place.characters;
    parent.depth = Math.max(parent.depth, place.depth + 1);
    parent.children ??= new Map();
    if (!parent.isMap) parent.children.set(String(parent.children.size), { offset: at, place });
    else if (parent.key === undefined) parent.key = { text, offset: at };
    else {
      const { key } = parent;
      parent.key = undefined;
      if (key.text === '<<') {
        parent.merged ??= [];
        if (place.isMap) parent.merged.push(place);
        else for (const item of place.children?.values() ?? []) parent.merged.push(item.place);
        return;
      }
      if (parent.children.has(key.text))
        doubts.push({
          offset: key.offset,
          text: `not valid YAML: the key ${quoted(key.text)} is given twice. Keep one`,
        });
      parent.children.set(key.text, { offset: key.offset, place });
    }
  };

  for (const event of events) {
    if (event.type === EVENT_ID.DOCUMENT) anchors.clear();
    else if (event.type === EVENT_ID.POP) {
      const place = open.pop();
      if (place === undefined) continue;
      place.isOpen = false;
      finish(place, place.offset);
    } else if (event.type === EVENT_ID.ALIAS) {
      offset = event.anchorStart;
      const name = source.slice(event.anchorStart, event.anchorEnd);
      const place = anchors.get(name) ?? refuse(`the alias ${quoted(`*${name}`)} has no anchor above it`);
      if (place.isOpen) refuse(`the alias ${quoted(`*${name}`)} is inside its own anchor`);
      if (open.length + place.depth > MOST_DEPTH) refuse('maxDepth');
      values += place.values;
      characters += place.characters;
      finish(place, offset, `*${name}`);
    } else {
      const isScalar = event.type === EVENT_ID.SCALAR;
      const text = isScalar ? getScalarValue(source, event) : '';
      offset = Math.max(offset, isScalar ? event.valueStart : event.start);
      const isMap = event.type === EVENT_ID.MAPPING;
      const place = { offset, values: 1, characters: text.length, depth: 1, isMap, isOpen: !isScalar };
      values += 1;
      characters += text.length;
      if (event.anchorStart >= 0) anchors.set(source.slice(event.anchorStart, event.anchorEnd), place);
      const doubt = isScalar && doubtAbout(text, event.style === SCALAR_STYLE.PLAIN);
      if (doubt) doubts.push({ offset, text: doubt });
      if (isScalar) finish(place, offset, text);
      else open.push(place);
    }
    if (values > MOST_VALUES || characters > MOST_CHARACTERS) refuse('maxValues');
  }

  return {
    doubts,
    startOf: (document) => roots[document]?.offset ?? 0,
    offsetOf(document, path) {
      let found = roots[document] && { offset: roots[document].offset, place: roots[document] };
      for (const step of path) {
        const next = found && childOf(found.place, String(step));
        if (next === undefined) break;
        found = next;
      }
      return found?.offset ?? 0;
    },
  };
}

function childOf(place: Place, key: string): { offset: number; place: Place } | undefined {
  let child = place.children?.get(key);
  for (const source of place.merged ?? []) child ??= childOf(source, key);
  return child;
}

/** What a word processor, a chat or a web page does to text that is copied from it. */
function doubtAbout(text: string, isPlain: boolean): string | undefined {
  if (text.includes('\ufffd')) return 'this line is not UTF-8. Save the file as UTF-8';
  if (!isPlain) return undefined;
  if (/^[“”‘’„]/.test(text)) return 'this line has typographic quotes, which YAML takes for text. Use " or \'';
  if (/^[\s\u200b]|[\s\u200b]$/.test(text))
    return `${quoted(text)} starts or ends with a no-break or an invisible space. Type it again`;
  return undefined;
}
