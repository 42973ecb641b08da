import {
  constructFromEvents,
  defineScalarTag,
  FAILSAFE_SCHEMA,
  mergeTag,
  NOT_RESOLVED,
  nullCoreTag,
  parseEvents,
  type TagDefinition,
  YAMLException,
} from 'js-yaml';
import { lineCounter, TextMistake } from './decode.js';
import { MOST_DEPTH, MOST_VALUES, outlineOf } from './outline.js';

// Only what prints as it was written: 1.30, 007, 0x10 and True stay text, for the schema to judge.
const plainIntTag = defineScalarTag('tag:yaml.org,2002:int', {
  implicit: true,
  resolve: (source) => (/^(0|-?[1-9]\d{0,14})$/.test(source) ? Number(source) : NOT_RESOLVED),
  identify: Number.isInteger,
});
const plainBoolTag = defineScalarTag('tag:yaml.org,2002:bool', {
  implicit: true,
  resolve: (source) => (source === 'true' || source === 'false' ? source === 'true' : NOT_RESOLVED),
  identify: (value) => typeof value === 'boolean',
});
const SCHEMA = FAILSAFE_SCHEMA.withTags(nullCoreTag, plainBoolTag, plainIntTag, mergeTag);

export interface YamlFile {
  /** Undefined for a file that holds nothing. */
  value: unknown;
  /** Follows aliases and merge keys to where the value is written. */
  placeOf(path: readonly PropertyKey[]): { offset: number; line: number };
  doubts: { line: number; text: string }[];
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** Reads one document of YAML or JSON, within the limits, or throws a `TextMistake`. */
export function loadYaml(source: string, tags: TagDefinition[] = []): YamlFile {
  const lineAt = lineCounter(source);
  try {
    const events = parseEvents(source, { maxDepth: MOST_DEPTH });
    const outline = outlineOf(source, events);
    // The outline has counted what merge keys bring in, and has noted every key that is given twice.
    const options = { source, schema: SCHEMA.withTags(tags), json: true, maxTotalMergeKeys: 2 * MOST_VALUES };
    const documents = constructFromEvents(events, options);
    // A trailing `---` makes an empty one.
    const filled = documents.flatMap((document, index) => (document === null || document === '' ? [] : index));
    const [first = 0, second] = filled;
    if (second !== undefined) {
      const message = `the file holds ${filled.length} YAML documents, and must be one. The second starts here.`;
      throw new TextMistake(
        lineAt(outline.startOf(second)),
        message,
        'Remove the `---` between them, and join their keys.',
      );
    }
    return {
      value: filled.length > 0 ? documents[first] : undefined,
      placeOf(path) {
        const offset = outline.offsetOf(first, path);
        return { offset, line: lineAt(offset) };
      },
      doubts: outline.doubts.map(({ offset, text }) => ({ line: lineAt(offset), text })),
    };
  } catch (error) {
    throw error instanceof YAMLException ? explain(error, source) : error;
  }
}

function explain({ reason, mark }: YAMLException, source: string): TextMistake {
  const line = (mark?.line ?? 0) + 1;
  if (reason.includes('maxDepth'))
    return new TextMistake(
      line,
      `the nesting is deeper than the limit of ${MOST_DEPTH} levels.`,
      'Look for brackets that are not closed.',
    );
  if (/maxValues|maxTotalMergeKeys/.test(reason)) {
    const message =
      'with its aliases expanded, the file passes the limit of 500,000 keys and values, or 16 MiB of text.';
    return new TextMistake(line, message, 'Use fewer aliases inside anchors, or split the file.');
  }
  const near = source.split('\n', line).slice(-2).join('\n');
  const remedy = /^ *\t/m.test(near)
    ? 'Indent with spaces: YAML does not allow tabs there.'
    : /[\u00a0\u202f]/.test(near)
      ? 'That line, or the one above, has a no-break space. Type its spaces again.'
      : 'Correct that line, or the one above.';
  return new TextMistake(line, `not valid YAML: ${reason.slice(0, 200)}`, remedy);
}
