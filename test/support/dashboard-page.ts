import { mkdirSync } from 'node:fs';
import { join } from 'node:path';

/** It would leave an element behind, and ask for a file, if anything took it for markup. */
export const MARKUP = '<img src=/leak class=injected><b class=injected>bold</b>';

/** Where the tests leave their screenshots, if anywhere. */
export const SHOTS = process.env.KUBEFERRY_SHOTS;

/** Opens a dashboard's link. `mishaps` gathers what no page may do: throw, break its policy, or ask elsewhere. */
export async function openDashboard(browser, link) {
  const context = await browser.newContext({ viewport: { width: 1360, height: 860 } });
  context.setDefaultTimeout(45_000);
  const mishaps = [];
  context.on('request', (request) => {
    const { origin, pathname, search } = new URL(request.url());
    if (origin !== new URL(link).origin || pathname === '/leak' || search.includes('token'))
      mishaps.push(request.url());
  });
  context.on('weberror', (error) => mishaps.push(error.error().message));
  context.on('console', (message) => /Content.Security|Trusted/i.test(message.text()) && mishaps.push(message.text()));
  const page = await context.newPage();
  await page.goto(link);
  return { page, mishaps };
}

export const button = (within, name) => within.getByRole('button', { name, exact: true }).first();

/** Presses a control's button, gives the reason, and waits until the run has accepted it. */
export async function control(page, label, reason, fields = {}) {
  await button(page, label).click();
  const dialog = page.getByRole('dialog');
  for (const [name, value] of Object.entries({ Reason: reason, ...fields })) await dialog.getByLabel(name).fill(value);
  await button(dialog, label).click();
  await dialog.waitFor({ state: 'detached' });
}

/** In light and in dark. */
export async function shoot(page, name) {
  if (!SHOTS) return;
  mkdirSync(SHOTS, { recursive: true });
  await page.evaluate(() => scrollTo(0, 0));
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    await page.screenshot({ path: join(SHOTS, `${name}-${colorScheme}.png`), fullPage: true });
  }
}
