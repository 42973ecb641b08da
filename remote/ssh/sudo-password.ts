import { createHash } from 'node:crypto';
import pLimit, { type LimitFunction } from 'p-limit';
import { Fault } from '../../model/fault.js';
import type { Connection } from './connection.js';

// As long as pam_faillock counts a failure by default.
const REFUSAL_MINUTES = 15;
const EVERY_HOST = '*';

export class WrongPassword extends Fault {
  constructor({ label, user }: Connection, variable: string, said: string) {
    super(
      'sudo',
      `sudo on ${label} refused ${user} with the password in ${variable}${said ? `: ${said}` : '.'}`,
      `Correct ${variable}, or that user's sudo rights. So that the account is not locked, this run does not try the same password again for ${REFUSAL_MINUTES} minutes.`,
    );
  }
}

interface History {
  turn: LimitFunction;
  acceptedBy: Set<string>;
  refusals: Map<string, { fault: Fault; until: number }>;
}

/** Keeps a wrong password from locking an account, which may be one account for the whole fleet. */
export class PasswordGuard {
  private readonly histories = new Map<string, History>();

  /** Hosts see a password for the first time one by one. If the first refuses it, no other sees it. */
  async attempt<T>(identity: readonly string[], host: string, send: () => Promise<T>): Promise<T> {
    const { turn, acceptedBy, refusals } = this.historyOf(identity);
    const attempt = async (): Promise<T> => {
      for (const refusal of [refusals.get(host), refusals.get(EVERY_HOST)])
        if (refusal && refusal.until > Date.now()) throw refusal.fault;
      try {
        const result = await send();
        acceptedBy.add(host);
        return result;
      } catch (fault) {
        if (fault instanceof WrongPassword) {
          acceptedBy.delete(host);
          refusals.set(acceptedBy.size > 0 ? host : EVERY_HOST, {
            fault,
            until: Date.now() + REFUSAL_MINUTES * 60_000,
          });
        }
        throw fault;
      }
    };
    if (acceptedBy.has(host)) return attempt();
    const first = await turn(async () => (acceptedBy.has(host) ? undefined : { result: await attempt() }));
    return first ? first.result : attempt();
  }

  private historyOf(identity: readonly string[]): History {
    const key = createHash('sha256').update(JSON.stringify(identity)).digest('hex');
    const history = this.histories.get(key) ?? { turn: pLimit(1), acceptedBy: new Set(), refusals: new Map() };
    this.histories.set(key, history);
    return history;
  }
}
