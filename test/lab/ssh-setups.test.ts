import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { expectWhollyAt, scenario, writeMarker } from '../support/scenario.js';

const PASSWORD = 'the sudo "$ecret"';
const PASSPHRASE = 'the words of the key';
const W1_IPV6 = 'fd77::21';

/**
 * cp1 is an alias behind two ProxyJumps. Its user has a shell that is not bash and prints a banner, and sudo wants a
 * password and a terminal. w1 is reached as root, over IPv6, by a ProxyCommand. Both know only a user certificate, of a
 * key with a passphrase, are known only by host certificates, and run nothing from /tmp or /var/tmp.
 */
async function setUp({ cluster, operator }) {
  const file = (name) => join(operator.folder, name);
  const keygen = (...args) => execFileSync('ssh-keygen', ['-q', ...args]);
  const [cp1, w1] = cluster.nodes.map(({ address }) => address);
  keygen('-t', 'ed25519', '-N', '', '-f', file('ca'));
  keygen('-t', 'ed25519', '-N', PASSPHRASE, '-f', file('key'));
  keygen('-s', file('ca'), '-I', 'operator', '-n', 'admin,root', file('key.pub'));
  const authority = readFileSync(file('ca.pub'), 'utf8');

  for (const [node, names, ipv6] of [
    ['cp1', cp1, 'fd77::11'],
    ['w1', `${w1},${W1_IPV6}`, W1_IPV6],
  ]) {
    writeFileSync(file(`${node}.pub`), await cluster.sh(node, 'cat /etc/ssh/ssh_host_ed25519_key.pub'));
    keygen('-s', file('ca'), '-I', node, '-h', '-n', names, file(`${node}.pub`));
    await cluster.sh(
      node,
      `echo '${authority}' >/etc/ssh/ca.pub
      echo '${readFileSync(file(`${node}-cert.pub`), 'utf8')}' >/etc/ssh/host-cert.pub
      printf '%s\\n' 'TrustedUserCAKeys /etc/ssh/ca.pub' 'HostCertificate /etc/ssh/host-cert.pub' \\
        'AuthorizedKeysFile none' 'PermitRootLogin prohibit-password' >/etc/ssh/sshd_config.d/certificates.conf
      systemctl restart ssh
      ip address replace ${ipv6}/64 dev eth0 nodad
      for folder in /tmp /var/tmp; do
        mountpoint -q $folder || mount --bind $folder $folder
        mount -o remount,bind,noexec $folder
      done`,
    );
  }
  await cluster.sh(
    'cp1',
    `printf '#!/bin/dash\\necho Authorised use only.\\nexec /bin/dash "$@"\\n' >/usr/local/bin/greeter
    chmod 755 /usr/local/bin/greeter
    id admin || useradd -m -s /usr/local/bin/greeter admin
    echo 'admin:${PASSWORD}' | chpasswd
    printf '%s\\n' 'Defaults requiretty' 'admin ALL=(ALL) ALL' >/etc/sudoers.d/admin`,
  );

  const { jump, identityFile, knownHostsFile } = cluster.fleetEntry().ssh;
  const [, user, address, port] = jump.match(/(.*)@(.*):(\d+)/);
  writeFileSync(file('authorities'), `@cert-authority * ${authority}`);
  writeFileSync(
    file('bastion.conf'),
    `Host bastion
      HostName ${address}
      Port ${port}
      User ${user}
      IdentityFile ${identityFile}
      UserKnownHostsFile ${knownHostsFile}`,
  );
  writeFileSync(
    file('ssh_config'),
    `Include ${file('bastion.conf')}
    Host control
      HostName ${cp1}
      ProxyJump bastion,root@inner
    Host inner
      HostName ${w1}
    Host gateway
      HostName ${cp1}
      ProxyJump bastion
    Host ${w1}
      HostName ${W1_IPV6}
      User root
      ProxyCommand ssh -F ${file('ssh_config')} -W '[%h]:%p' gateway
    Host * !bastion
      User admin
      IdentityFile ${file('key')}
      UserKnownHostsFile ${file('authorities')}
    Host *
      IdentitiesOnly yes`,
  );
  const ssh = { configFile: 'ssh_config', sudoPasswordEnv: 'SUDO_WORD', passphraseEnv: 'KEY_PHRASE' };
  operator.writeFleet({ fleetEntry: () => ({ name: cluster.name, hosts: ['control'], ssh }) });
  operator.env = { SUDO_WORD: PASSWORD, KEY_PHRASE: PASSPHRASE };
}

scenario('ssh-setups', { workers: 1 }, (scene) => {
  const upgrade = (code, ...more) => scene.operator.expectExit(code, 'upgrade', '--yes', '--to', '1.32.3', ...more);
  const journal = (node) => scene.cluster.sh(node, 'journalctl -o cat -t sshd -t sshd-session -t sudo');
  let writtenBefore;

  it('names a wrong sudo password, and tries it once', async () => {
    await setUp(scene);
    const failures = async () => (await journal('cp1')).match(/sudo:auth\): authentication failure/g)?.length ?? 0;
    const before = await failures();
    scene.operator.env.SUDO_WORD = 'a guess';
    expect(await upgrade(3)).toContain('refused admin with the password in SUDO_WORD');
    expect((await failures()) - before).toBe(1);
    scene.operator.env.SUDO_WORD = PASSWORD;
  });

  it('names the setting where a control plane forbids forwarding', async () => {
    const file = '/etc/ssh/sshd_config.d/forwarding.conf';
    await scene.cluster.sh('cp1', `echo 'AllowTcpForwarding no' >${file}; systemctl restart ssh`);
    const output = await upgrade(3);
    await scene.cluster.sh('cp1', `rm ${file}; systemctl restart ssh`);
    expect(output).toMatch(/does not allow TCP forwarding.*AllowTcpForwarding/s);
  });

  it('upgrades', async () => {
    writtenBefore = await writeMarker(scene.cluster, 'before');
    await upgrade(0, '--run-id', 'up');
    await expectWhollyAt(scene.cluster, '1.32.3');
    expect(await journal('w1')).toMatch(/Accepted publickey for root from fd77::11 .*ED25519-CERT/);
    expect(await journal('cp1')).toMatch(/admin : TTY=pts/);
  });

  it('rolls back, with an engine that has to be given the secrets again', async () => {
    const { cluster, operator } = scene;
    await operator.expectExit(0, 'engine', 'stop');
    await operator.expectExit(
      0,
      'rollback',
      'up',
      '--all',
      '--yes',
      '--reason',
      'drill',
      '--restore-etcd',
      '--confirm',
      scene.name,
    );
    await expectWhollyAt(cluster, '1.31.4');
    expect(await writtenBefore()).toBe(true);
  });

  it('has written no secret down', async () => {
    const found = spawnSync('grep', ['-rlF', '-D', 'skip', '-e', PASSWORD, '-e', PASSPHRASE, scene.operator.folder]);
    expect([found.status, String(found.stdout)]).toEqual([1, '']);
    expect(await scene.cluster.sh('cp1', 'journalctl -o cat -t sudo -t sshd-session')).not.toContain(PASSWORD);
  });
});
