import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { afterEach, beforeEach, describe, expect, it } from 'vitest';
import { readInventory } from '../../client/ansible-inventory.js';
import { clusterOf } from '../../model/ansible/cluster.js';
import { Fault } from '../../model/fault.js';
import { provide } from '../ssh/tools.js';
import { forAll, textOf } from './property.js';

let folder;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'kubeferry-test-'));
});
afterEach(() => rmSync(folder, { recursive: true }));

/** Returns the path of the first file. */
function write(files) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  }
  return join(folder, Object.keys(files)[0]);
}

function convert(files, given = {}) {
  const notes = new Set();
  const note = (text) => notes.add(text.replace(`${folder}/`, ''));
  return { ...clusterOf(readInventory(write(files), note), given, note), notes: [...notes] };
}

const INI = String.raw`; a comment
lone:2200 ansible_user="a b" x=1#comment
[all]
cp[1:2].example ansible_port=2222 quoted='"22"' mixed=a"b c"'d' escaped="a\"b\c"
[2001:db8::1]:2022
2001:db8::2
[kube_control_plane] # a comment
cp[1:2].example:99
[k8s_cluster:children]
kube_control_plane
kube_node  # a comment
[kube_node:children]
rack-a
rack-b
[rack-a]
w[08:12:2]-[a:b]:2201
10.0.0.[:1]
[rack-b]
w08-a own=inventory
[all:vars]
level = all
ansible_ssh_common_args='-o ProxyCommand="ssh -W %h:%p b"' # a comment
kept=a # not a comment
[k8s_cluster:vars]
level=cluster
filed=inventory
[rack-a:vars]
level=a
ansible_group_priority=5
[rack-b:vars]
level=b
`;
const YAML = `all:
  vars: &common { level: all, ansible_port: 22 }
  hosts:
    cp[1:2].example:2222: { <<: *common, own: yes it is }
    lone:
  children:
    kube-master: { hosts: cp1.example }
    kube_node:
      vars: { level: node }
      children: { rack-b: , rack-a: { vars: { level: a }, hosts: { "w[08:10]-a": { own: inventory } } } }
rack-b: { hosts: { w08-a: }, vars: { level: b } }
`;
const BESIDE = {
  'group_vars/all/10.yml': 'filed: first\nother: 1',
  'group_vars/all/20.json': '{"filed": "second"}',
  'group_vars/all/30.yml.bak': 'filed: backup',
  'group_vars/all/deep/er': 'other: 2',
  'group_vars/all.yml': 'filed: hidden by the folder',
  'group_vars/rack-b.yaml': 'own: group\nrack: b',
  'group_vars/ungrouped': 'alone: 1',
  'host_vars/w10-a.yml': 'own: file\nlevel: host',
  'host_vars/cp1.example': '---\n',
};

describe.runIf(provide({ 'ansible-core': '/usr/bin/ansible-inventory' }))('agrees with ansible-inventory', () => {
  it.each([
    ['hosts.ini', INI],
    ['hosts.yaml', YAML],
  ])('on every host, group and variable of %s', (name, text) => {
    const file = write({ [name]: text, ...BESIDE });
    const env = { PATH: process.env.PATH, HOME: folder, LC_ALL: 'C.UTF-8' };
    const output = execFileSync('/usr/bin/ansible-inventory', ['-i', file, '--list'], {
      env,
      cwd: folder,
      stdio: 'pipe',
    });
    const { _meta, ...groups } = JSON.parse(output);
    const { inventory, variableFiles } = readInventory(file, () => {});
    const ours = [...inventory.hosts.keys()].map((host) => {
      const variables = [...inventory.variablesOf(host, variableFiles)].filter(
        ([key]) => key !== 'ansible_group_priority',
      );
      return [host, Object.fromEntries(variables.map(([key, { value }]) => [key, value]))];
    });
    expect(Object.fromEntries(ours)).toEqual(_meta.hostvars);
    const hostsIn = (group) => [...(groups[group]?.hosts ?? []), ...(groups[group]?.children ?? []).flatMap(hostsIn)];
    for (const group of Object.keys(groups))
      expect(new Set(inventory.hostsIn(group)), group).toEqual(new Set(hostsIn(group)));
  });
});

it("turns kubespray's groups into a cluster, and says what it left out", () => {
  const hosts = `[all]
CP1 ansible_host=10.0.0.1
cp2 ansible_ssh_host=10.0.0.2 ansible_ssh_port=2222 ansible_user=new ansible_ssh_user=old
w1 ansible_host=10.0.0.3 ansible_ssh_private_key_file=~/w1 kube_override_hostname=worker
[kube-master]\nCP1\ncp2\n[kube-node]\nw1\n10.0.0.9\n[etcd]\nCP1\ne1\n[calico_rr]\nrr
[bastion]\nbastion ansible_host=b.example ansible_user=door
[all:vars]\nansible_user=ops`;
  expect(convert({ hosts })).toEqual({
    hosts: ['10.0.0.1', 'old@10.0.0.2:2222'],
    ssh: { user: 'ops', jump: ['door@b.example'] },
    nodes: {
      cp1: { address: '10.0.0.1', ssh: {} },
      cp2: { address: '10.0.0.2', ssh: { user: 'old', port: 2222 } },
      worker: { address: '10.0.0.3', ssh: { identityFile: '~/w1' } },
    },
    notes: [/No Node name is known for 10.0.0.9/, /etcd, and so left out: e1\./, /left out: rr\./].map((each) =>
      expect.stringMatching(each),
    ),
  });
  expect(convert({ hosts }, { user: 'me' }).hosts).toEqual(['10.0.0.1', '10.0.0.2:2222']);
});

it.each([
  ['-o ProxyJump=u@a:2200,b', { jump: ['u@a:2200', 'b'] }],
  ['-J a -o ProxyJump=b -o ControlMaster=auto', { jump: ['a'] }],
  ['-o "ProxyJump [::1]:22"', { jump: ['[::1]:22'] }],
  ['-o ProxyCommand="ssh -W %h:%p -q u@a"', { jump: ['u@a'] }],
  ["-oProxyCommand='ssh a -l u -p2200 -J first -qW [%h]:%p'", { jump: ['first', 'u@a:2200'] }],
  ['-o ProxyCommand="ssh u@a nc -w 5 %h %p"', { jump: ['u@a'] }],
  ['-o UserKnownHostsFile=/k -o StrictHostKeyChecking=accept-new', { knownHostsFile: '/k', hostKeys: 'accept-new' }],
  ['-o ProxyCommand="ssh -i k -W %h:%p a"', { jump: ['a'] }, "jump host's own IdentityFile"],
  ['-o ProxyCommand="nc -x socks:1080 %h %p"', {}, 'not a plain jump host'],
  ['-o ProxyCommand="ssh -W other:22 a"', {}, 'not a plain jump host'],
  ['-o ProxyCommand="ssh -W %h:%p $(cat b)"', {}, 'not a plain jump host'],
  ['-o StrictHostKeyChecking=no', {}, 'always checks host keys'],
  ['-o UserKnownHostsFile=/dev/null', {}, 'UserKnownHostsFile'],
  ['-J {{ bastion }}', {}, 'Jinja'],
])('reads the SSH arguments %s', (words, ssh, note) => {
  const found = convert({
    hosts: '[kube_control_plane]\ncp1',
    'group_vars/all.json': JSON.stringify({ ansible_ssh_common_args: words }),
  });
  expect([found.ssh, found.notes]).toEqual([ssh, note ? [expect.stringContaining(note)] : []]);
});

it.each([
  ['ansible_ssh_private_key_file=/k # ours', 'hosts:4: ansible_ssh_private_key_file has a comment after it'],
  ['ANSIBLE_USER=ops', 'hosts:4: ANSIBLE_USER is ignored'],
  ['ansible_connection=local', 'Every node is reached over SSH'],
])('does not pass over %s in silence', (line, words) => {
  const { ssh, notes } = convert({ hosts: `[kube_control_plane]\ncp1\n[all:vars]\n${line}` });
  expect([ssh, notes]).toEqual([{}, [expect.stringContaining(words)]]);
});

it('copies no secret, and names each by its place', () => {
  const found = convert({
    hosts: `[kube_control_plane]\ncp1 ansible_ssh_pass=hunter2 ansible_ssh_extra_args="-o ProxyCommand='sshpass -p hunter2 ssh -W %h:%p b' -J u:hunter2@b"`,
    'group_vars/all/vars.yml':
      'ansible_become_password: hunter2\nansible_port: "{{ hunter2 }}"\nansible_user: !vault |\n  $ANSIBLE_VAULT;1.1;AES256\n  6162',
    'group_vars/all/vault.yml': '$ANSIBLE_VAULT;1.1;AES256\n6162',
  });
  expect(JSON.stringify(found)).not.toMatch(/hunter2|6162/);
  for (const words of [
    'hosts:2: ansible_ssh_pass is a secret',
    'vars.yml:1: ansible_become_password',
    'vars.yml:2: ansible_port is a Jinja',
    'vars.yml:3: ansible_user is encrypted',
    'vault.yml is encrypted',
  ])
    expect(found.notes.join('\n')).toContain(words);
});

it.each([
  ['[web]\nw1', 'no host in the group kube_control_plane'],
  ['[kube-master]\ncp1 ansible_host="{{ ip }}"', 'no address for cp1'],
  ['[kube-master]\ncp1 ansible_host=-oProxyCommand=x', 'no address for cp1'],
  ['[a]\nw1 ansible_password=my secret', 'hosts:2: a variable must be'],
  ['[a]\nw1 x="secret', 'hosts:2: a quote is not closed'],
  ['[a]\nansible_password=secret', 'hosts:2: this is not the name of a host'],
  ['[a]\n../../w1', 'hosts:2: this is not the name of a host'],
  ['[a:children]\nb', 'hosts:2: the group "b" has no section'],
  ['[a:children]\nb\n[b:children]\na', 'hosts:4: the group "a" would be its own child'],
  ['[a:hsots]', 'hosts:1: this is not a section'],
  ['w[01:100]', 'is not a range'],
  ['w[1:999999999999]', 'limit of 20,000 hosts'],
  ['w[1:999][1:999][1:999]', 'limit of 20,000 hosts'],
  ['all:\n  hosts:\n    - w1', 'hosts:2: "hosts" must be a map'],
  ['all:\n  host: { w1: }', 'hosts:2: the group "all" has the key "host"'],
  ['plugin: aws_ec2', 'dynamic inventory'],
  ['#!/bin/sh\necho {}', 'is a program'],
])('refuses %j', (hosts, words) => {
  expect(() => convert({ hosts })).toThrow(words);
  expect(() => convert({ hosts })).not.toThrow('secret');
});

it('answers any damage to an inventory with a cluster or a fault, never with a crash', () => {
  const damage = textOf(...'[]:="\'\\#;\n {}-', '__proto__', ':vars', ':children', '[1:3]', 'ansible_host=');
  return forAll(
    fc.tuple(fc.constantFrom(INI, YAML), fc.nat(INI.length), damage),
    ([whole, at, text]) => {
      try {
        expect(convert({ hosts: whole.slice(0, at) + text + whole.slice(at) }).hosts).not.toEqual([]);
      } catch (error) {
        expect(error).toBeInstanceOf(Fault);
      }
    },
    500,
  );
});
