import { closest, distance } from 'fastest-levenshtein';
import { YAMLException } from 'js-yaml';
import { z } from 'zod';
import { Fault } from '../fault.js';
import { scrub } from '../text.js';
import { type FleetFile, fleetSchema } from './schema.js';
import { decodeText, lineFinder, loadDocuments } from './yaml.js';

interface Problem {
  path: PropertyKey[];
  text: string;
}

/** Reads a fleet file, or throws one fault that lists every mistake in it, each with its line. */
export function parseFleet(bytes: Uint8Array, fileName: string): FleetFile {
  const source = decodeText(bytes);
  const document = onlyDocument(source, fileName);
  const result = fleetSchema.safeParse(document, { reportInput: true });
  if (result.success) return result.data;
  const lineOf = lineFinder(source);
  const lines = result.error.issues
    .flatMap(describe)
    .map((problem) => ({ line: lineOf(problem.path), text: problem.text }))
    .sort((a, b) => a.line - b.line)
    .map(({ line, text }) => `${fileName}:${line}: ${text}`);
  throw new Fault('fleet-file', lines.join('\n'), 'Correct the file, and check it with `kubeferry validate`.');
}

function onlyDocument(source: string, fileName: string): unknown {
  let documents: unknown[];
  try {
    documents = loadDocuments(source);
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const where = `${fileName}:${(error.mark?.line ?? 0) + 1}`;
    throw new Fault('fleet-file', `${where}: not valid YAML: ${error.reason}`, 'Correct that line, or the one above.');
  }
  if (documents.length === 0) {
    throw new Fault('fleet-file', `${fileName} is empty.`, 'Remove it, and write one with `kubeferry init HOST`.');
  }
  if (documents.length > 1) {
    const message = `${fileName} holds ${documents.length} YAML documents, and a fleet file is one.`;
    throw new Fault('fleet-file', message, 'List all clusters under one `clusters` key.');
  }
  return documents[0];
}

function describe(issue: z.core.$ZodIssue): Problem[] {
  const { path } = issue;
  const place = z.core.toDotPath(path);
  if (issue.code === 'unrecognized_keys') {
    return issue.keys.map((key) => ({
      path: [...path, key],
      text: `unknown key "${key}"${place && ` in ${place}`}. ${suggest(key, keysAt(path))}`,
    }));
  }
  if (issue.input === undefined) return [{ path, text: `${place} is missing: it ${issue.message}` }];
  const found =
    issue.input === null
      ? ', not empty'
      : typeof issue.input === 'object'
        ? ''
        : `, not "${scrub(String(issue.input))}"`;
  return [{ path, text: `${place || 'the file'} ${issue.message}${found}` }];
}

function suggest(key: string, knownKeys: string[]): string {
  const nearest = closest(key, knownKeys);
  if (distance(key.toLowerCase(), nearest.toLowerCase()) <= Math.max(2, key.length / 3)) {
    return `Did you mean "${nearest}"?`;
  }
  return `The keys here are ${knownKeys.join(', ')}.`;
}

function keysAt(path: PropertyKey[], schema: unknown = fleetSchema): string[] {
  if (schema instanceof z.ZodOptional) return keysAt(path, schema.unwrap());
  if (schema instanceof z.ZodPipe) return keysAt(path, schema.out);
  if (schema instanceof z.ZodArray) return keysAt(path.slice(1), schema.element);
  if (schema instanceof z.ZodRecord) return keysAt(path.slice(1), schema.valueType);
  if (!(schema instanceof z.ZodObject)) return [];
  return path.length === 0 ? Object.keys(schema.shape) : keysAt(path.slice(1), schema.shape[String(path[0])]);
}
