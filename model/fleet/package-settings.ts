import { map, oneOf, text, webAddress } from './fields.js';
import type { Surroundings } from './resolve.js';

/** Where Kubernetes's programs come from. `url` is for nodes that have them as plain binaries. */
export interface PackagesSpec {
  source: 'auto' | 'apt' | 'dnf' | 'binary';
  /** A web address, or the absolute path of a folder on the worker. */
  url?: string;
  proxy?: string;
}

export function isWebAddress(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

const binaries = text(
  'an http:// or https:// URL with no password in it, or a folder, that holds {version}. It may hold {minor} and {arch}',
  (value) =>
    value.includes('{version}') &&
    !/[{}]/.test(value.replace(/\{(minor|version|arch)\}/g, '')) &&
    (isWebAddress(value) ? webAddress.safeParse(value).success : !/^[a-z][a-z0-9+.-]*:\/\//i.test(value)),
);

export const packages = map({
  source: oneOf('auto', 'apt', 'dnf', 'binary'),
  url: binaries,
  proxy: webAddress,
}).partial();

export function resolvePackages(keys: Partial<PackagesSpec>, around: Surroundings): PackagesSpec {
  const { source = 'auto', url, proxy } = keys;
  return { source, url: url === undefined || isWebAddress(url) ? url : around.absolutePath(url), proxy };
}
