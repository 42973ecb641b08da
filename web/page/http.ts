import type { Answer, Problem } from '../api.js';

const TOKEN = 'kubeferry-token';
const GIVE_UP_MS = 60_000;

export const LOST_SERVER: Problem = {
  code: 'server',
  message: "The dashboard's server does not answer.",
  remedy: 'Runs do not depend on it. Check that `kubeferry dashboard` still runs, and your tunnel or proxy.',
};

class Trouble extends Error {
  constructor(readonly problem: Problem) {
    super(problem.message);
  }
}

export function problemOf(error: unknown): Problem {
  return error instanceof Trouble ? error.problem : LOST_SERVER;
}

/** Takes a token, or a whole link. Unlike a cookie, this storage is not shared with other ports. */
export function keepToken(text: string): void {
  localStorage.setItem(TOKEN, text.replace(/^.*#token=/, '').replace(/[^!-~]/g, ''));
}

/** A fragment is sent to no server. It is taken out of the address bar, where a screenshot would show it. */
export function takeTokenFromAddress(): boolean {
  if (!location.hash.startsWith('#token=')) return false;
  keepToken(location.hash);
  history.replaceState(null, '', '#/');
  return true;
}

export type Query = Record<string, string | number | null | undefined>;

export function address(parts: readonly string[], query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, String(value)]] : []));
  return parts.map(encodeURIComponent).join('/') + (given.length > 0 ? `?${new URLSearchParams(given)}` : '');
}

/** With a body, it is a POST. The address is relative, so that a proxy may serve the page under a path. */
export async function request(path: string, body?: object): Promise<Response> {
  const token = localStorage.getItem(TOKEN);
  const response = await fetch(`api/${path}`, {
    method: body ? 'POST' : 'GET',
    headers: {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(body && { 'Content-Type': 'application/json' }),
    },
    body: body && JSON.stringify(body),
    // Under the page's own policy of no referrer, some browsers would send `Origin: null`.
    referrerPolicy: 'same-origin',
    redirect: 'error',
    signal: AbortSignal.timeout(GIVE_UP_MS),
  });
  if (response.ok) return response;
  const { error } = (await response.json()) as { error?: Problem };
  throw new Trouble(error?.message ? error : LOST_SERVER);
}

export async function ask<T>(path: string, body?: object): Promise<Answer<T>> {
  return (await request(path, body)).json();
}
