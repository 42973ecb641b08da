import type { Duplex, Readable, Writable } from 'node:stream';
import pLimit from 'p-limit';
import { Fault, messageOf } from '../../model/fault.js';
import { unreachable } from './faults.js';

export const ANSWER_TIMEOUT_MS = 15_000;
const IDLE_MS = 60_000;
// sshd allows 10 sessions, but frees them late: above 4 at once, back-to-back commands are refused now and then.
const MAX_SESSIONS = 4;

/** A command that the login shell has been given. */
export interface Command {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** The exit status, once the output has been read, or undefined if it was cut off. Rejects if the connection is lost. */
  ended: Promise<number | undefined>;
  close(): void;
}

/** One live SSH connection, by either client. Once lost it stays lost, and the pool makes another. */
export abstract class Connection {
  private readonly sessions = pLimit(MAX_SESSIONS);
  private readonly lossListeners = new Set<(fault: Fault) => void>();
  private holders = 0;
  private idleTimer?: NodeJS.Timeout;
  protected lost?: Fault;

  protected constructor(
    readonly label: string,
    readonly user: string,
  ) {}

  /** A TCP connection made from this host. */
  abstract tunnel(host: string, port: number): Promise<Duplex>;
  protected abstract startCommand(command: string): Promise<Command>;
  protected abstract destroy(fault: Fault): void;

  /** Starts a command, when one of the connection's sessions is free. */
  exec(text: string): Promise<Command> {
    return new Promise((resolve, reject) => {
      this.sessions(async () => {
        const release = this.hold();
        try {
          if (this.lost) throw this.lost;
          const command = await this.startCommand(text);
          resolve(command);
          await command.ended;
        } finally {
          release();
        }
      }).catch((error: unknown) => reject(error instanceof Fault ? error : this.lossFault(messageOf(error))));
    });
  }

  /** Calls back when the connection is lost. Returns the way to stop listening. */
  onLoss(listener: (fault: Fault) => void): () => void {
    if (this.lost) listener(this.lost);
    else this.lossListeners.add(listener);
    return () => this.lossListeners.delete(listener);
  }

  /** Keeps the connection from being closed as idle, until the result is called. */
  hold(): () => void {
    let held = true;
    this.holders++;
    return () => {
      if (held) this.holders--;
      held = false;
      if (!this.lost) this.idleTimer?.refresh();
    };
  }

  close(fault: Fault = this.lossFault('it was no longer needed')): void {
    if (this.lost) return;
    this.lost = fault;
    clearTimeout(this.idleTimer);
    for (const listener of this.lossListeners) listener(fault);
    this.destroy(fault);
  }

  protected watchIdleness(): void {
    this.idleTimer = setTimeout(() => this.holders === 0 && this.close(), IDLE_MS).unref();
  }

  protected lossFault(cause: string): Fault {
    return unreachable(`Lost the SSH connection to ${this.label}: ${cause}.`);
  }
}
