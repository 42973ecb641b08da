import { API_VERSION } from '../model/api-version.js';
import type { FaultInfo } from '../model/fault.js';
import { printable, printableJson } from '../model/text.js';
import { renderEvidence } from './render/failure.js';
import { fitFor, paletteFor } from './render/palette.js';

export interface OutputOptions {
  output: 'text' | 'json';
}

/** A command's result, on stdout. */
export function printResult({ output }: OutputOptions, document: object, render: () => string): void {
  process.stdout.write(`${output === 'json' ? toJson(document) : fitFor(process.stdout, render())}\n`);
}

/** Progress, on stderr. */
export function tell(text: string): void {
  process.stderr.write(`${fitFor(process.stderr, text)}\n`);
}

export function printFault({ code, message, remedy, evidence }: FaultInfo, asJson: boolean): void {
  if (asJson) process.stdout.write(`${toJson({ error: { code, message, remedy } })}\n`);
  else {
    const palette = paletteFor(process.stderr);
    tell(
      [`${palette.red('error:')} ${printable(message)}`, ...renderEvidence(evidence, palette), printable(remedy)].join(
        '\n',
      ),
    );
  }
}

export function toJson(document: object): string {
  return printableJson({ apiVersion: API_VERSION, ...document }, 2);
}
