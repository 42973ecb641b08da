import type { PackageKind } from '../facts.js';
import { map, oneOf, text, webAddress } from './fields.js';
import type { Surroundings } from './resolve.js';

/** Where Kubernetes's programs come from. */
export interface PackagesSpec {
  source: 'auto' | PackageKind;
  /** A web address, or a folder on the worker. With `apt` or `dnf` as the source, it is their mirror. */
  url?: string;
  proxy?: string;
}

export function isWebAddress(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

const location = text(
  'a folder, or an http:// or https:// URL with no password in it. It may hold {version}, {minor} and {arch}',
  (value) =>
    value !== '' &&
    !/[{}\p{Cc}]/u.test(value.replace(/\{(minor|version|arch)\}/g, '')) &&
    (isWebAddress(value)
      ? !/\s/.test(value) && webAddress.safeParse(value).success
      : !/^[a-z][a-z0-9+.-]*:\/\//i.test(value)),
);

export const packages = map({
  source: oneOf('auto', 'apt', 'dnf', 'binary'),
  url: location,
  proxy: webAddress,
}).partial();

export function resolvePackages(keys: Partial<PackagesSpec>, around: Surroundings): PackagesSpec {
  const { source = 'auto', url, proxy } = keys;
  return { source, url: url === undefined || isWebAddress(url) ? url : around.absolutePath(url), proxy };
}
