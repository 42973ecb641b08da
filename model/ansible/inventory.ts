import { byName } from '../text.js';
import { TextMistake } from '../yaml/decode.js';

/** Stands for a value that Ansible Vault has encrypted. */
export const VAULT = Symbol('vault');

/** `where` is FILE:LINE. */
export type Variables = Map<string, { value: unknown; where: string }>;

interface Group {
  name: string;
  parents: Set<string>;
  variables: Variables;
}

interface Host {
  groups: Set<string>;
  variables: Variables;
}

/** The variables in `group_vars/` or `host_vars/` for one name. */
export type VariableFiles = (folder: 'group_vars' | 'host_vars', name: string) => Variables;

export const MOST_HOSTS = 20_000;
const MOST_GROUPS = 2000;
const MOST_MENTIONS = 500_000;

/** Groups and hosts, in the order in which the file names them. */
export class Inventory {
  readonly groups = new Map<string, Group>();
  readonly hosts = new Map<string, Host>();
  private readonly depths = new Map<string, number>([['all', 0]]);
  private mentions = 0;

  constructor() {
    this.group('all');
    this.group('ungrouped');
  }

  group(name: string): Group {
    const group = this.groups.get(name) ?? { name, parents: new Set(), variables: new Map() };
    this.groups.set(name, group);
    if (this.groups.size > MOST_GROUPS) throw tooLarge('2,000 groups');
    return group;
  }

  /** As in Ansible, a port after the name counts only where the host is first named. */
  addHost(name: string, group: string, port: number | undefined, variables: Variables, where: string): void {
    const host: Host = this.hosts.get(name) ?? {
      groups: new Set(),
      variables: new Map(port === undefined ? [] : [['ansible_port', { value: port, where }]]),
    };
    this.hosts.set(name, host);
    host.groups.add(this.group(group).name);
    this.mentions += 1 + variables.size;
    if (this.mentions > MOST_MENTIONS) throw tooLarge('500,000 hosts and host variables, with its ranges expanded');
    for (const [key, variable] of variables) host.variables.set(key, variable);
  }

  /** Returns false, and adds nothing, where the child would become its own ancestor. */
  addChild(parent: string, child: string): boolean {
    if (this.withAncestors([parent]).has(child)) return false;
    this.group(child).parents.add(this.group(parent).name);
    return true;
  }

  /** The hosts in any of these groups, or in their children. */
  hostsIn(...names: string[]): string[] {
    return [...this.hosts.keys()].filter((host) => {
      const groups = this.groupsOf(host);
      return names.some((name) => groups.has(name));
    });
  }

  /** Ansible's precedence: the inventory's groups, `group_vars/`, the inventory's host, `host_vars/`. */
  variablesOf(host: string, files: VariableFiles): Variables {
    const priority = ({ variables }: Group): number => Number(variables.get('ansible_group_priority')?.value ?? 1);
    const groups = [...this.groupsOf(host)]
      .map((name) => this.group(name))
      .sort((a, b) => this.depthOf(a.name) - this.depthOf(b.name) || priority(a) - priority(b) || byName(a, b));
    const layers = [
      ...groups.map(({ variables }) => variables),
      ...groups.map(({ name }) => files('group_vars', name)),
      this.hosts.get(host)?.variables ?? [],
      files('host_vars', host),
    ];
    return new Map(layers.flatMap((layer) => [...layer]));
  }

  private groupsOf(host: string): Set<string> {
    const own = [...(this.hosts.get(host)?.groups ?? [])].filter((name) => name !== 'all' && name !== 'ungrouped');
    return this.withAncestors(own.length > 0 ? own : ['ungrouped']);
  }

  private withAncestors(names: string[]): Set<string> {
    const found = new Set([...names, 'all']);
    for (const name of found) for (const parent of this.groups.get(name)?.parents ?? []) found.add(parent);
    return found;
  }

  /** The longest way up to `all`. */
  private depthOf(name: string): number {
    const depth =
      this.depths.get(name) ?? 1 + Math.max(0, ...[...this.group(name).parents].map((each) => this.depthOf(each)));
    this.depths.set(name, depth);
    return depth;
  }
}

function tooLarge(limit: string): TextMistake {
  return new TextMistake(undefined, `passes the limit of ${limit}.`, 'Split the inventory.');
}
