import { Fault } from '../fault.js';
import { parseAddress } from '../fleet/address.js';
import { listed } from '../text.js';
import { type Connection, connectionOf, type Note, type SshKeys } from './connection.js';
import type { Inventory, VariableFiles } from './inventory.js';
import { formatAddress } from './ssh-arguments.js';

// kubespray's names, old and new. Ansible may turn a dash into an underscore.
const CONTROL_PLANES = ['kube_control_plane', 'kube-master', 'kube_master'];
const WORKER_NODES = ['kube_node', 'kube-node'];

/** A cluster's keys in the fleet file. */
export interface ClusterKeys {
  hosts: string[];
  ssh: SshKeys;
  nodes?: Record<string, { address?: string; ssh: SshKeys }>;
}

export interface Source {
  file: string;
  inventory: Inventory;
  variableFiles: VariableFiles;
}

/** The cluster that an inventory describes. What is `given` holds for every node, whatever the inventory says. */
export function clusterOf({ file, inventory, variableFiles }: Source, given: SshKeys, note: Note): ClusterKeys {
  const controlPlanes = inventory.hostsIn(...CONTROL_PLANES);
  const members = new Set([...controlPlanes, ...inventory.hostsIn(...WORKER_NODES)]);
  const reach = (host: string): Connection => connectionOf(host, inventory.variablesOf(host, variableFiles), note);

  const bastions = [
    ...new Set([...inventory.hostsIn('bastion'), ...(inventory.hosts.has('bastion') ? ['bastion'] : [])]),
  ];
  const bastion = bastions[0] === undefined ? undefined : reach(bastions[0]);
  const viaBastion =
    bastion?.address === undefined ? undefined : [formatAddress(bastion.address, bastion.ssh.user, bastion.ssh.port)];
  const connections = new Map(
    [...members].map((host): [string, Connection] => {
      const { address, ssh } = reach(host);
      const jump = ssh.jump ?? viaBastion;
      return [host, { address, ssh: { ...ssh, jump: jump?.length ? jump : undefined, ...given } }];
    }),
  );

  const entries = controlPlanes.flatMap((host) => {
    const { address, ssh } = connections.get(host) as Connection;
    return address === undefined ? [] : { address, ssh };
  });
  const shared = entries[0]?.ssh;
  if (shared === undefined) throw noWayIn(file, controlPlanes);
  // `hosts` can carry a user and a port. A control plane that differs in more is found like any other node.
  const hosts = entries.flatMap(({ address, ssh }) => {
    const { user, port, ...rest } = differences(ssh, shared);
    return Object.keys(rest).length > 0 ? [] : formatAddress(address, user, port);
  });

  const nodes = new Map<string, { address?: string; ssh: SshKeys }>();
  const unnamed: string[] = [];
  const inheriting = new Map<string, string[]>();
  for (const [host, { address, ssh }] of connections) {
    const name = nodeName(host, inventory.variablesOf(host, variableFiles).get('kube_override_hostname')?.value);
    const own = differences(ssh, shared);
    if (name === undefined || nodes.has(name)) unnamed.push(host);
    else nodes.set(name, { address, ssh: own });
    for (const key of ['user', 'identityFile', 'knownHostsFile', 'hostKeys'] as const) {
      if (ssh[key] !== undefined || shared[key] === undefined) continue;
      inheriting.set(key, inheriting.get(key) ?? []);
      inheriting.get(key)?.push(host);
    }
  }

  for (const [key, names] of inheriting) note(`No ssh.${key} is known for ${listed(names)}, so the cluster's is used.`);
  if (unnamed.length > 0)
    note(
      `No Node name is known for ${listed(unnamed)}, so the InternalIP and the cluster's SSH settings are used. Add others under \`nodes\`.`,
    );
  const others = [...inventory.hosts.keys()].filter((host) => !members.has(host) && host !== bastions[0]);
  const etcd = new Set(inventory.hostsIn('etcd'));
  const [onlyEtcd, strangers] = [others.filter((host) => etcd.has(host)), others.filter((host) => !etcd.has(host))];
  if (onlyEtcd.length > 0)
    note(`Only in the group etcd, and so left out: ${listed(onlyEtcd)}. An external etcd is not upgraded.`);
  if (strangers.length > 0) note(`In neither kube_control_plane nor kube_node, and so left out: ${listed(strangers)}.`);
  if (bastion?.ssh.identityFile !== undefined && bastion.ssh.identityFile !== shared.identityFile)
    note("The bastion's own key has no place: a jump host gets the nodes' SSH settings.");
  if (shared.user !== undefined && shared.jump?.some((jump) => parseAddress(jump)?.user === undefined))
    note('A jump host has no user, and so gets ssh.user. If it needs another, write it as user@host.');
  return { hosts: [...new Set(hosts)], ssh: shared, nodes: Object.fromEntries(nodes) };
}

/** kubespray names a Node after its host, in lower case. An address says nothing about the name. */
function nodeName(host: string, override: unknown): string | undefined {
  const name = (typeof override === 'string' && !override.includes('{') && override ? override : host).toLowerCase();
  return /^[a-z0-9][a-z0-9.-]*$/.test(name) && !/^\d+(\.\d+){3}$/.test(name) ? name : undefined;
}

/** The keys that a node needs beside the cluster's. */
function differences(own: SshKeys, shared: SshKeys): SshKeys {
  const complete = (keys: SshKeys): SshKeys => ({ ...keys, port: keys.port ?? 22, jump: keys.jump ?? [] });
  const base = new Map<string, unknown>(Object.entries(complete(shared)));
  return Object.fromEntries(
    Object.entries(complete(own)).filter(
      ([key, value]) => value !== undefined && String(value) !== String(base.get(key)),
    ),
  );
}

function noWayIn(file: string, controlPlanes: string[]): Fault {
  if (controlPlanes.length === 0)
    return new Fault(
      'usage',
      `${file} has no host in the group kube_control_plane, or kube-master.`,
      "Make your control planes' group a child of kube_control_plane, or use `kubeferry init HOST`.",
    );
  return new Fault(
    'usage',
    `${file} gives no address for ${listed(controlPlanes)}: ansible_host is a template, encrypted, or not an address.`,
    "Write one control plane's ansible_host out, or use `kubeferry init HOST`.",
  );
}
