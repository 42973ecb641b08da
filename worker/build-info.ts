import { readFileSync } from 'node:fs';

export interface BuildInfo {
  version: string;
  /** A digest of the built code, which tells apart two builds of one version. */
  digest: string;
}

export function buildInfo(): BuildInfo {
  return JSON.parse(readFileSync(new URL('../build.json', import.meta.url), 'utf8')) as BuildInfo;
}
