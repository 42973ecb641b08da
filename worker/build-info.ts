import { readFileSync } from 'node:fs';
import { installed } from '../model/installed.js';

export interface BuildInfo {
  version: string;
  /** A digest of the built code, which tells apart two builds of one version. */
  digest: string;
}

export function buildInfo(): BuildInfo {
  return JSON.parse(readFileSync(installed('build.json'), 'utf8')) as BuildInfo;
}
