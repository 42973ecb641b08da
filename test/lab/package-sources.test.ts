import { expect, it } from 'vitest';
import { PROXY_ENDPOINT } from '../../lab/addresses.js';
import { BINARY_URL } from '../../lab/cluster/packages.js';
import { expectWhollyAt, expectWorkloadsToWork, scenario } from '../support/scenario.js';

// Only the lab's proxy answers for this name.
const behindProxy = (url) => url.replace(/\/\/[^/]+/, '//mirror.test');

const DROP_IN = 'systemd/system/kubelet.service.d/10-kubeadm.conf';

const DEB822 = `cd /etc/apt/sources.list.d; [ -e kubernetes.list ] || exit 0
printf 'Types: deb\\nURIs: %s\\nSuites: /\\nSigned-By: /etc/apt/keyrings/kubernetes-apt-keyring.gpg\\n' \\
  http://mirror.test/core:/stable:/v1.31/deb/ >kubernetes.sources; rm kubernetes.list /var/lib/apt/lists/*_*`;

scenario('package-sources', { workers: 2, packages: 'dnf,binary,apt' }, (scene) => {
  const packages = { url: behindProxy(BINARY_URL), proxy: `http://${PROXY_ENDPOINT}` };
  const plan = async (code, settings) => {
    scene.operator.writeFleet(scene.cluster, { packages: settings });
    return (await scene.operator.json(code, 'plan', '--to', '1.32')).clusters[0];
  };
  const blockers = ({ findings }) => findings.filter(({ blocking }) => blocking);

  it('blocks where the nodes have no way to their mirror', async () => {
    const { cluster } = scene;
    await cluster.sh('cp1', "sed -i 's#//10[0-9.]*/#//mirror.test/#' /etc/yum.repos.d/kubernetes.repo");
    await cluster.sh('w2', DEB822);
    const found = blockers(await plan(3, { url: packages.url }));
    expect(found.map(({ check }) => check)).toEqual(Array(3).fill('packages-available'));
    expect(found.flatMap(({ nodes }) => nodes).sort()).toEqual(['cp1', 'w1', 'w2']);
  });

  it("lists every node's packages and every image, through the proxy", async () => {
    const { target, findings, artifacts } = await plan(0, packages);
    expect(target).toBe('1.32.3');
    expect(findings.filter(({ check }) => /package|kubelet-service/.test(check))).toEqual([]);
    expect(artifacts.unconfirmed).toEqual([]);
    expect(artifacts.images.map((image) => image.match(/([\w-]+):[^/]*$/)[1])).toEqual([
      ...['coredns', 'etcd', 'kube-apiserver', 'kube-controller-manager', 'kube-proxy', 'kube-scheduler', 'pause'],
    ]);
    const text = await scene.operator.expectExit(0, 'plan', '--to', '1.32', '--artifacts');
    expect(text).toContain('dnf kubelet 1.31.4 amd64\ndnf kubelet 1.32.3 amd64\n');
    expect(text).toContain('apt kubeadm 1.32.3 amd64\n');
    expect(text).toContain(
      'kubelet 1.32.3 amd64 http://mirror.test/binaries/release/v1.32.3/bin/linux/amd64/kubelet\n',
    );
  });

  it('refuses an rpm whose key rpm does not have, and imports none', async () => {
    const { cluster, operator } = scene;
    await cluster.sh('cp1', "rpm -q --qf '%{DESCRIPTION}' gpg-pubkey >/root/key; rpm -e gpg-pubkey");
    const output = await operator.expectExit(3, 'prepare', '--to', '1.32.3');
    expect(output).toContain('rpm --import');
    expect(await cluster.sh('cp1', 'rpm -qa gpg-pubkey')).toBe('');
    await cluster.sh('cp1', 'rpm --import /root/key');
    await operator.expectExit(0, 'prepare', '--to', '1.32.3');
  });

  it('upgrades dnf, binary and deb822 nodes together, with neither crictl nor ctr', async () => {
    const { cluster, operator } = scene;
    await cluster.sh('cp1', 'rm -f /usr/bin/ctr; ! command -v crictl');
    await cluster.sh('cp1', `echo '# ours' >>/usr/lib/${DROP_IN}`);
    await operator.expectExit(0, 'upgrade', '--yes', '--to', '1.32.3', '--run-id', 'up');
    await expectWhollyAt(cluster, '1.32.3');
    expect(await operator.expectExit(0, 'logs', 'up')).toContain('in the container');
    expect(await cluster.sh('cp1', 'grep -il _proxy /etc/kubernetes/manifests/* || true')).toBe('');
  });

  it("has copied the rpm's edited drop-in to /etc, and not the deb's unedited one", async () => {
    expect(await scene.cluster.sh('cp1', `tail -n1 /etc/${DROP_IN}`)).toBe('# ours\n');
    await scene.cluster.sh('w2', `test -e /usr/lib/${DROP_IN} -a ! -e /etc/${DROP_IN}`);
  });

  it('takes them all back with the mirror out of reach', async () => {
    const { cluster, operator } = scene;
    operator.writeFleet(cluster, { packages: { url: packages.url } });
    await operator.expectExit(
      0,
      'rollback',
      'up',
      '--all',
      '--reason',
      'drill',
      '--restore-etcd',
      '--confirm',
      scene.name,
    );
    await expectWhollyAt(cluster, '1.31.4');
    await expectWorkloadsToWork(cluster);
  });
});
