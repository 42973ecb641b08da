import { Fault } from '../../model/fault.js';
import type { Fleet } from '../../model/fleet/spec.js';

const REREAD_MS = 10_000;

/** The fleet file as it is now. One that someone is half-way through editing must not hide a run. */
export class FleetFile {
  private warnings: string[] = [];
  private readAt = Date.now();

  constructor(
    private fleet: Fleet,
    private readonly read: () => Fleet,
  ) {}

  current(): { fleet: Fleet; warnings: string[] } {
    if (Date.now() - this.readAt > REREAD_MS) {
      this.readAt = Date.now();
      try {
        this.fleet = this.read();
        this.warnings = [];
      } catch (error) {
        if (!(error instanceof Fault)) throw error;
        this.warnings = [`The fleet is shown as its file last read. ${error.message}`];
      }
    }
    return { fleet: this.fleet, warnings: this.warnings };
  }
}
