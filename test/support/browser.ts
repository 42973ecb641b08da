import { chromium } from 'playwright-core';
import { provide } from '../ssh/tools.js';
import { onPath } from './services.js';

const OFFLINE = [
  '--disable-background-networking',
  '--disable-component-update',
  '--disable-domain-reliability',
  '--disable-breakpad',
  '--disable-sync',
  '--disable-quic',
  '--no-pings',
  '--no-first-run',
  '--no-proxy-server',
  '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost, EXCLUDE 127.0.0.1',
];

/** Whether there is a Chromium on PATH, once Debian's has been installed where that is possible. */
export function hasBrowser() {
  return (
    onPath('chromium') !== undefined ||
    provide({ chromium: '/usr/bin/chromium', 'fonts-liberation': '/usr/share/fonts/truetype/liberation' })
  );
}

/** A headless Chromium that can reach nothing but loopback. The caller closes it. */
export function launchBrowser() {
  if (!hasBrowser()) throw new Error('These tests need Chromium on PATH.');
  return chromium.launch({ executablePath: onPath('chromium'), args: [...OFFLINE, '--disable-gpu'] });
}
