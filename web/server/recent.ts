/** Shares each read among all who ask meanwhile, so that ten open pages cost the engine and the store as much as one. */
export class Recent<T> {
  private readonly entries = new Map<string, { value: Promise<T>; until: number }>();

  constructor(private readonly capacity: number) {}

  /** `keepMs` counts from the end of the read. A failure is not kept. */
  get(key: string, read: () => Promise<T>, keepMs: (value: T) => number): Promise<T> {
    const known = this.entries.get(key);
    const entry = known && Date.now() < known.until ? known : this.begin(read, keepMs);
    // A Map keeps its order, so the first key is the one that has gone unused for longest.
    this.entries.delete(key);
    this.entries.set(key, entry);
    if (this.entries.size > this.capacity) this.forget(this.entries.keys().next().value as string);
    return entry.value;
  }

  forget(key: string): void {
    this.entries.delete(key);
  }

  private begin(read: () => Promise<T>, keepMs: (value: T) => number) {
    const entry = { value: read(), until: Number.POSITIVE_INFINITY };
    void entry.value
      .then(keepMs, () => 0)
      .then((kept) => {
        entry.until = Date.now() + kept;
      });
    return entry;
  }
}
