import { useEffect, useState } from 'preact/hooks';
import { address, type Query } from './http.js';

export interface Route {
  path: string[];
  query: Record<string, string | undefined>;
}

export function link(path: readonly string[], query?: Query): string {
  return `#/${address(path, query)}`;
}

export function runLink(run: string, query?: Query): string {
  return link(['runs', run], query);
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const follow = (): void => setHash(location.hash);
    addEventListener('hashchange', follow);
    follow();
    return () => removeEventListener('hashchange', follow);
  }, []);
  const [path = '', query] = hash.slice(2).split('?');
  // A run's ID needs no escaping, so a part that has any names no run either way.
  return { path: path.split('/').filter(Boolean), query: Object.fromEntries(new URLSearchParams(query)) };
}
