import * as z from 'zod/mini';
import type { Finding } from '../model/checks/finding.js';
import { Fault } from '../model/fault.js';
import { type EntryOf, entriesOf, type JournalEntry, type JournalFact } from '../model/recovery/journal.js';
import type { Progress, StepRecord } from '../model/run/progress.js';
import type { RunSummary } from '../model/run/run.js';
import { INVENTORY } from '../model/stored/inventory.js';
import { CLUSTER_PLAN, FINDING, IMAGES, NODE } from '../model/stored/plan.js';
import { JOURNAL_ENTRY, ROLLBACK_PLAN } from '../model/stored/recovery.js';
import { HOOK_STATE, type HookState, PROGRESS, RUN, STEP_RECORD } from '../model/stored/run.js';
import type { Schema } from '../model/stored/schema.js';
import { CLUSTER_SPEC } from '../model/stored/spec.js';
import { digestIfDue, getAllByDigest } from './digest.js';
import { damaged, getAllJson, getJson, type Key, parseJson, type Store, toJson } from './store.js';

/** The documents that a run keeps, one of each per cluster. */
const SCHEMAS = {
  spec: CLUSTER_SPEC,
  /** The hosts that the run locks, where a rollback starts from when there is no API server to ask. */
  locked: z.object({ controlPlanes: z.array(NODE) }),
  plan: CLUSTER_PLAN,
  /** The plan that `upgrade --plan` was given. */
  reviewed: CLUSTER_PLAN,
  images: IMAGES,
  inventory: INVENTORY,
  'rollback-plan': ROLLBACK_PLAN,
  /** Written by a rollback that took the whole cluster back. */
  'rolled-back': z.object({ by: z.string() }),
};

type Documents = { [Name in keyof typeof SCHEMAS]: z.infer<(typeof SCHEMAS)[Name]> };
const DOCUMENTS: { [Name in keyof Documents]: Schema<Documents[Name]> } = SCHEMAS;

/** Each run's summary, as its workflow last recorded it. */
export class RunRecords {
  constructor(private readonly store: Store) {}

  tokens(): Promise<string[]> {
    return this.store.list(['runs']);
  }

  async save(run: RunSummary): Promise<void> {
    await this.store.put([...runKey(run.request.token), 'run.json'], toJson(run));
  }

  find(token: string): Promise<RunSummary | undefined> {
    return getJson(this.store, [...runKey(token), 'run.json'], RUN);
  }
}

/** What one run has in the store about one cluster. Temporal's history holds only the way here. */
export class ClusterRecords {
  private readonly root: Key;

  constructor(
    private readonly store: Store,
    token: string,
    cluster: string,
  ) {
    this.root = [...runKey(token), 'clusters', cluster];
  }

  async save<Name extends keyof Documents>(name: Name, document: Documents[Name]): Promise<void> {
    await this.store.put([...this.root, `${name}.json`], toJson(document));
  }

  async find<Name extends keyof Documents>(name: Name): Promise<Documents[Name] | undefined> {
    return (await this.findEach(name))[name];
  }

  /** Like `find` for each, at a fraction of the cost: `status` does this for every cluster. */
  async findEach<Name extends keyof Documents>(...names: Name[]): Promise<Partial<Pick<Documents, Name>>> {
    const files = names.map((name) => `${name}.json`);
    const texts = await this.store.getEach(this.root, files);
    const found = names.flatMap((name, index) => {
      const text = texts[index];
      if (text === undefined) return [];
      return [[name, withoutFormat(parseJson(this.store, [...this.root, `${name}.json`], DOCUMENTS[name], text))]];
    });
    return Object.fromEntries(found);
  }

  async load<Name extends keyof Documents>(name: Name): Promise<Documents[Name]> {
    const document = await this.find(name);
    if (document !== undefined) return document;
    const message = `${this.store.locate([...this.root, `${name}.json`])} is missing.`;
    throw new Fault('store', message, 'The command and every worker must reach the same store. Check store.url.');
  }

  /** Records an undo, unless there is one for the same thing already. Returns the entry that stands. */
  async record<Fact extends JournalFact>(fact: Fact): Promise<Fact> {
    const key =
      fact.kind === 'cordon'
        ? this.cordonKey(fact.node.name)
        : this.journalKey(fact.hop, fact.kind, 'node' in fact ? fact.node.name : undefined);
    if (await this.store.create(key, toJson({ time: new Date().toISOString(), ...fact }))) return fact;
    return ((await this.entryAt(key, fact.kind)) as Fact | undefined) ?? fact;
  }

  entry<Kind extends Exclude<JournalFact['kind'], 'cordon'>>(kind: Kind, hopVersion: string, node?: string) {
    return this.entryAt(this.journalKey(hopVersion, kind, node), kind);
  }

  cordonOf(node: string): Promise<EntryOf<'cordon'> | undefined> {
    return this.entryAt(this.cordonKey(node), 'cordon');
  }

  async hasCordoned(node: string): Promise<boolean> {
    return (await this.cordonOf(node)) !== undefined;
  }

  strikeCordon(node: string): Promise<void> {
    return this.store.remove(this.cordonKey(node));
  }

  journal(): Promise<JournalEntry[]> {
    return getAllJson(this.store, [...this.root, 'journal'], JOURNAL_ENTRY);
  }

  /** Claims one try of a hook on a worker, so that it never runs twice. Returns whether the claim is new. */
  claimHook(name: string): Promise<boolean> {
    return this.store.create([...this.root, 'hooks', `${name}.json`], toJson({}));
  }

  async saveHookState(name: string, state: HookState): Promise<void> {
    await this.store.put([...this.root, 'hooks', `${name}.json`], toJson(state));
  }

  hookState(name: string): Promise<HookState | undefined> {
    return getJson(this.store, [...this.root, 'hooks', `${name}.json`], HOOK_STATE);
  }

  async saveIgnoredImages(node: string, findings: Finding[]): Promise<void> {
    await this.store.put([...this.root, 'ignored-images', `${node}.json`], toJson({ findings }));
  }

  async ignoredImages(): Promise<Finding[]> {
    const nodes = await getAllJson(
      this.store,
      [...this.root, 'ignored-images'],
      z.object({ findings: z.array(FINDING) }),
    );
    return nodes.flatMap(({ findings }) => findings);
  }

  async saveStep(record: StepRecord): Promise<void> {
    await this.store.put([...this.root, 'steps', record.id], toJson(record));
  }

  stepIds(): Promise<string[]> {
    return this.store.list([...this.root, 'steps']);
  }

  step(id: string): Promise<StepRecord | undefined> {
    return getJson(this.store, [...this.root, 'steps', id], STEP_RECORD);
  }

  async saveProgress(progress: Progress): Promise<void> {
    await this.store.put(this.progressKey(progress.node), toJson(progress));
  }

  progressOf(node: string | undefined): Promise<Progress | undefined> {
    return getJson(this.store, this.progressKey(node), PROGRESS);
  }

  progress(): Promise<Progress[]> {
    return getAllByDigest(this.store, [...this.root, 'progress'], PROGRESS);
  }

  /** Keeps `progress` quick to read, in a large cluster. For a node whose step has ended. */
  digestProgress(node: string | undefined): Promise<void> {
    return digestIfDue(this.store, this.progressKey(node));
  }

  private async entryAt<Kind extends JournalFact['kind']>(key: Key, kind: Kind): Promise<EntryOf<Kind> | undefined> {
    const entry = await getJson(this.store, key, JOURNAL_ENTRY);
    if (entry === undefined) return undefined;
    const [wanted] = entriesOf([entry], kind);
    if (wanted === undefined) throw damaged(this.store, key, `kind is not "${kind}"`);
    return wanted;
  }

  // A Node's name cannot hold an underscore.
  private progressKey(node: string | undefined): Key {
    return [...this.root, 'progress', `${node ?? '_cluster'}.json`];
  }

  /** A node has one cordon at most, whichever hop made it, so it is found without reading the journal. */
  private cordonKey(node: string): Key {
    return this.journalKey('cordon', node);
  }

  private journalKey(...parts: (string | undefined)[]): Key {
    return [...this.root, 'journal', `${parts.filter((part) => part !== undefined).join('_')}.json`];
  }
}

function withoutFormat(document: object): object {
  return Object.fromEntries(Object.entries(document).filter(([key]) => key !== 'format'));
}

export function runKey(token: string): Key {
  return ['runs', token];
}
