import { createInterface } from 'node:readline/promises';
import { Fault } from '../model/fault.js';
import { printable } from '../model/text.js';

/** Asks on the terminal. Anything but yes is no. */
export async function confirmed(question: string, { yes }: { yes?: boolean }): Promise<boolean> {
  if (yes) return true;
  if (!process.stdin.isTTY)
    throw new Fault('usage', 'There is no terminal to ask on, so nothing was started.', 'Pass --yes to go ahead.');
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  terminal.on('SIGINT', () => process.emit('SIGINT'));
  const closed = new Promise<string>((resolve) => terminal.once('close', () => resolve('')));
  const answer = await Promise.race([terminal.question(`${printable(question)} [y/N] `).catch(() => ''), closed]);
  terminal.close();
  return /^y(es)?$/i.test(answer.trim());
}
