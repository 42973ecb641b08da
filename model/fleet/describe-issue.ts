import { closest, distance } from 'fastest-levenshtein';
import { z } from 'zod';
import { quoted } from '../text.js';
import { fleetSchema } from './schema.js';

export interface Problem {
  path: PropertyKey[];
  text: string;
  /** The same for every place to which an alias carries one mistake. */
  cause: string;
}

/** A schema's complaint, in the words of the file. */
export function describeIssue(issue: z.core.$ZodIssue): Problem[] {
  const { path, input, message } = issue;
  const place = z.core.toDotPath(path).slice(0, 400);
  if (issue.code === 'unrecognized_keys') {
    const knownKeys = keysAt(path);
    return issue.keys.map((key) => ({
      path: [...path, key],
      text: `unknown key ${quoted(key)}${place && ` in ${place}`}. ${suggest(key.slice(0, 80), knownKeys, !place)}`,
      cause: 'unknown key',
    }));
  }
  if (input === undefined) return [{ path, text: `${place} is missing: it ${message}`, cause: `${place} is missing` }];
  const found = input === null ? ', not empty' : typeof input === 'object' ? '' : `, not ${quoted(String(input))}`;
  return [{ path, text: `${place || 'the file'} ${message}${found}`, cause: message }];
}

function suggest(key: string, knownKeys: string[], atTop: boolean): string {
  const nearest = closest(key, knownKeys) ?? '';
  if (distance(key.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, key.length / 3)) {
    return `Did you mean "${nearest}"?`;
  }
  return `The keys here are ${knownKeys.join(', ')}.${atTop ? ' One that only holds anchors must start with "x-".' : ''}`;
}

function keysAt(path: PropertyKey[], schema: unknown = fleetSchema): string[] {
  if (schema instanceof z.ZodOptional) return keysAt(path, schema.unwrap());
  if (schema instanceof z.ZodPipe) return keysAt(path, schema.out);
  if (schema instanceof z.ZodArray) return keysAt(path.slice(1), schema.element);
  if (schema instanceof z.ZodRecord) return keysAt(path.slice(1), schema.valueType);
  if (!(schema instanceof z.ZodObject)) return [];
  return path.length === 0 ? Object.keys(schema.shape) : keysAt(path.slice(1), schema.shape[String(path[0])]);
}
