import { setTimeout as sleep } from 'node:timers/promises';
import { LabError } from '../errors.js';

/** Repeats `probe` until it stops throwing. The last failure goes into the timeout's message. */
export async function waitFor<T>(what: string, seconds: number, probe: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + seconds * 1000;
  for (let pause = 100; ; pause = Math.min(pause * 1.5, 1000)) {
    try {
      return await probe();
    } catch (error) {
      if (Date.now() > deadline) {
        throw new LabError(`Waited ${seconds} s for ${what}: ${error instanceof Error ? error.message : error}`);
      }
    }
    await sleep(pause);
  }
}

/** Like Promise.all, but nothing is still running when it rejects, so a clean-up cannot race with the rest. */
export async function finishAll(tasks: readonly Promise<unknown>[]): Promise<void> {
  for (const result of await Promise.allSettled(tasks)) {
    if (result.status === 'rejected') throw result.reason;
  }
}
