import { gzipSync } from 'node:zlib';
import { dump, load } from 'js-yaml';
import { expect, test } from 'vitest';
import { until } from '../support/operator.js';
import { kubectlJson, scenario } from '../support/scenario.js';

// Each test makes several faults that do not hide one another, has one plan find them all, and remedies them.
scenario('checks', { workers: 1 }, (scene) => {
  const sh = (node, script) => scene.cluster.sh(node, script);
  const kubectl = (line) => scene.cluster.kubectl(line.split(' '));
  const create = (...items) =>
    scene.cluster.kubectl(['create', '-f', '-'], { stdin: JSON.stringify({ apiVersion: 'v1', kind: 'List', items }) });

  /** A line for each finding but the mere notes. */
  async function plan(to = '1.32.3') {
    const { stdout, stderr, code } = await scene.operator.run('plan', '--to', to, '-o', 'json');
    const findings = JSON.parse(stdout).clusters?.[0].findings;
    expect(findings, stdout + stderr).toBeDefined();
    expect(code).toBe(findings.some(({ blocking }) => blocking) ? 3 : 0);
    return findings
      .filter(({ severity }) => severity !== 'info')
      .map(({ severity, check, nodes, message }) => `${severity} ${check} [${nodes}] ${message}`);
  }

  async function expectFindings(to, ...patterns) {
    const lines = await plan(to);
    for (const pattern of patterns) expect.soft(lines, lines.join('\n')).toContainEqual(expect.stringMatching(pattern));
    return lines;
  }

  /** A pod that is slow to be Ready again makes a true warning for a moment. */
  const expectClear = (to) =>
    until(
      'a plan with no finding',
      async () => {
        expect((await plan(to)).join('\n')).toBe('');
        return true;
      },
      3,
    );

  /** Changes files on a node, and returns the way to put them back. */
  async function tamper(node, paths, script) {
    await sh(node, `tar -cPf /root/before.tar ${paths}; ${script}`);
    return (more = '') => sh(node, `tar -xPf /root/before.tar; rm /root/before.tar; ${more}`);
  }

  async function editConfigMap(name, key, change) {
    const before = (await kubectlJson(scene.cluster, '-n', 'kube-system', 'get', 'configmap', name)).data[key];
    const write = (text) =>
      scene.cluster.kubectl([
        '-n',
        'kube-system',
        'patch',
        'configmap',
        name,
        '-p',
        JSON.stringify({ data: { [key]: text } }),
      ]);
    const document = load(before);
    change(document);
    await write(dump(document));
    return () => write(before);
  }
  const editKubeadm = (change) => editConfigMap('kubeadm-config', 'ClusterConfiguration', change);

  const etcd = async (path, body) =>
    JSON.parse(
      await sh(
        'cp1',
        `cd /etc/kubernetes/pki/etcd; curl -fsS --cacert ca.crt --cert peer.crt --key peer.key https://127.0.0.1:2379/v3/${path} -d '${JSON.stringify(body)}'`,
      ),
    );

  test('a stock cluster has no finding, and the plan leaves no trace', async () => {
    const state = async () => [
      await kubectl('get pods,jobs -A -o name'),
      ...(await Promise.all(
        ['cp1', 'w1'].map((node) =>
          sh(
            node,
            `find /etc /usr/bin /root /var/tmp /var/lib/{apt,dpkg,kubelet/pki} /var/cache/apt -type f -printf '%p %T@\\n' | sort | md5sum
            ls -A /var/lib /var/tmp /tmp; ctr -n k8s.io images ls -q`,
          ),
        ),
      )),
    ];
    await expectClear('1.32.3');
    const before = await state();
    expect(await plan('1.31.4')).toEqual([]);
    expect(await plan('1.33.4')).toEqual([]);
    expect(await state()).toEqual(before);
  });

  test("etcd's new minor wants a newer patch first, and a pinned 3.5 clears the way to 1.34", async () => {
    expect(await plan('1.34.3')).toEqual([
      expect.stringMatching(/^warning etcd-version .*only way back/),
      expect.stringMatching(/^warning etcd-version .*from 3\.5\.21 to 3\.6\.5.*demands 3\.5\.26/),
    ]);
    const undo = await editKubeadm((configuration) => {
      configuration.etcd.local.imageTag = '3.5.21-0';
    });
    expect(await plan('1.34.3')).toEqual([]);
    await undo();
  });

  test('flags and gates that a hop removes, wherever they are set', async () => {
    const undo = [
      await tamper(
        'w1',
        '/etc/default/kubelet /var/lib/kubelet/config.yaml',
        `printf '# ours\\nKUBELET_EXTRA_ARGS="--register-schedulable=true --feature-gates=KMSv2=true"\\n' >/etc/default/kubelet
        sed -i 's/^featureGates:/&\\n  CustomResourceFieldSelectors: false/' /var/lib/kubelet/config.yaml`,
      ),
      await editKubeadm((configuration) => {
        configuration.apiServer.extraArgs = [
          { name: 'cloud-provider', value: 'external' },
          { name: 'runtime-config', value: 'coordination.k8s.io/v1alpha1=true' },
        ];
        configuration.scheduler.extraArgs.push({ name: 'feature-gates', value: 'AppArmor=true' });
        configuration.featureGates = { EtcdLearnerMode: true };
      }),
      await editConfigMap('kube-proxy', 'config.conf', (configuration) => {
        configuration.featureGates = { KubeProxyDrainingTerminatingNodes: true };
      }),
    ];
    await expectFindings(
      '1.34.3',
      /^blocker removed-flags \[w1\] \/etc\/default\/kubelet:2 .*--register-schedulable.*1\.34\.3/,
      /^blocker removed-flags \[\] .*kubeadm-config.*--cloud-provider.*1\.33\.4/,
      /^blocker feature-gates \[w1\] .*KMSv2=true.*1\.32\.3 does not have/,
      /^blocker feature-gates \[w1\] .*config\.yaml.*CustomResourceFieldSelectors=false.*1\.32\.3 locks to true/,
      /^blocker feature-gates .*AppArmor=true, which kube-scheduler 1\.33\.4/,
      /^blocker feature-gates .*which kube-proxy 1\.33\.4/,
      /^warning kubeadm-config .*1\.33\.4.*EtcdLearnerMode/,
      /^blocker removed-apis .*coordination\.k8s\.io\/v1alpha1 in --runtime-config/,
      /^warning kubelet-service \[w1\] .*differ.*--register-schedulable/,
    );
    for (const each of undo) await each();
    await expectClear('1.33.4');
  });

  test('a kubelet that runs now, but would not survive its next start', async () => {
    const undoWorker = await tamper(
      'w1',
      '/etc/default/kubelet /var/lib/kubelet/config.yaml /etc/kubernetes/kubelet.conf',
      `mkdir -p /etc/systemd/system/kubelet.service.d; cp /bin/true /usr/local/bin/kubelet; cp /bin/true /usr/local/bin/kubeadm
      { echo '[Service]'; echo EnvironmentFile=/etc/gone.env; grep ^ExecStart /usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf | sed s#/usr/bin#/usr/local/bin#; } >/etc/systemd/system/kubelet.service.d/20-ours.conf
      echo 'KUBELET_EXTRA_ARGS=--hostname-override=other --container-runtime-endpoint=unix:///run/gone.sock' >/etc/default/kubelet
      printf 'imageGCLowThresholdPercent: 150\\ncpuManagerPolicy: static\\nresolvConf: /etc/gone.conf\\n' >>/var/lib/kubelet/config.yaml
      sed -i 's/cgroupDriver: cgroupfs/cgroupDriver: systemd/; t; s/cgroupDriver: systemd/cgroupDriver: cgroupfs/' /var/lib/kubelet/config.yaml
      sed -i 's#kubelet-client-current#gone#' /etc/kubernetes/kubelet.conf`,
    );
    const undoControlPlane = await tamper(
      'cp1',
      '/var/lib/kubelet/config.yaml /etc/kubernetes/kubelet.conf',
      `echo 'maxPods: [' >>/var/lib/kubelet/config.yaml; sed -i 's#server: .*#server: https://127.0.0.1:1#' /etc/kubernetes/kubelet.conf`,
    );
    await expectFindings(
      '1.32.3',
      /^blocker kubelet-service \[w1\] systemd starts \/usr\/local\/bin\/kubelet/,
      /^blocker kubelet-service \[w1\] \/usr\/local\/bin\/kubeadm comes before/,
      /^blocker kubelet-service \[w1\] .*requires \/etc\/gone\.env/,
      /^blocker node-name \[w1\] .*call itself other/,
      /^blocker container-runtime \[w1\] .*\/run\/gone\.sock/,
      /^blocker kubelet-config \[w1\] The kubelet 1\.32\.3 refuses .*config\.yaml: .*imageGCLowThresholdPercent/,
      /^blocker kubelet-config \[w1\] .*cpu manager policy is now "static"/,
      /^blocker kubelet-config \[w1\] .*\/etc\/gone\.conf/,
      /^blocker kubelet-config \[cp1\] .*not valid YAML/,
      /^(warning|blocker) cgroups \[w1\] .*SystemdCgroup/,
      /^blocker kubelet-credentials \[w1\] .*gone\.pem/,
      /^blocker kubelet-credentials \[cp1\] .*127\.0\.0\.1:1, which the node cannot reach/,
    );
    await undoWorker('rm -r /etc/systemd/system/kubelet.service.d /usr/local/bin/kube{let,adm}');
    await undoControlPlane();
    await expectClear();
  });

  test('a stray manifest, certificates, an etcd quota, a cut-off dpkg and Cluster API', async () => {
    const undoFiles = await tamper(
      'cp1',
      '/etc/kubernetes/pki',
      `cd /etc/kubernetes; cp manifests/kube-scheduler.yaml manifests/kube-scheduler.yaml.bak; cp manifests/etcd.yaml manifests/.hidden
      cd pki/etcd; openssl x509 -in healthcheck-client.crt -CA ca.crt -CAkey ca.key -not_before 20200101000000Z -not_after 20210101000000Z -out old; mv old healthcheck-client.crt
      rm ../front-proxy-ca.key ../sa.pub`,
    );
    await sh('w1', 'touch /var/lib/dpkg/updates/0000');
    await kubectl('annotate node w1 cluster.x-k8s.io/machine=w1-x7k2p');
    const undoQuota = await editKubeadm((configuration) => {
      configuration.etcd.local.extraArgs = [{ name: 'quota-backend-bytes', value: '500000' }];
    });
    const lines = await expectFindings(
      '1.32.3',
      /^blocker static-pods \[cp1\] .*kube-scheduler\.yaml\.bak each define/,
      /^blocker static-pods \[cp1\] .*sa\.pub, which does not exist/,
      /^blocker certificates \[cp1\] .*healthcheck-client\.crt expired on 2021-01-01/,
      /^warning certificates \[cp1\] .*no key beside .*front-proxy-ca\.crt/,
      /^blocker etcd-quota \[cp1\] .*kubeadm would give it/,
      /^blocker package-manager \[w1\] .*cut off/,
      /^blocker cluster-api \[w1\]/,
    );
    expect(lines.join()).not.toContain('.hidden');
    await undoFiles('rm /etc/kubernetes/manifests/{kube-scheduler.yaml.bak,.hidden}');
    await sh('w1', 'rm /var/lib/dpkg/updates/0000');
    await kubectl('annotate node w1 cluster.x-k8s.io/machine-');
    await undoQuota();
    await expectClear();
  });

  test("an etcd alarm, a wrong peer address, a full disk, and a key that is not the repository's", async () => {
    const { members } = await etcd('cluster/member/list', {});
    const [{ ID, peerURLs }] = members;
    await etcd('cluster/member/update', { ID, peerURLs: ['https://127.0.0.1:1'] });
    await scene.cluster.limitDisk('cp1', '/etc/kubernetes/tmp', 1);
    const keyring = '/etc/apt/keyrings/kubernetes-apt-keyring.gpg';
    const undoKey = await tamper('w1', keyring, `cp -L /usr/share/keyrings/debian-archive-keyring.gpg ${keyring}`);
    await etcd('maintenance/alarm', { action: 'ACTIVATE', memberID: ID, alarm: 'NOSPACE' });
    try {
      await expectFindings(
        '1.32.3',
        /^blocker etcd-health \[cp1\] .*NOSPACE/,
        /^warning etcd-members \[cp1\] .*127\.0\.0\.1:1 on record/,
        /^blocker disk-space \[cp1\] \/etc\/kubernetes\/tmp has/,
        /^blocker packages-available \[w1\] .*cannot be read for 1\.32/,
      );
    } finally {
      await etcd('maintenance/alarm', { action: 'DEACTIVATE', memberID: ID, alarm: 'NOSPACE' });
    }
    await etcd('cluster/member/update', { ID, peerURLs });
    await scene.cluster.unlimitDisk('cp1', '/etc/kubernetes/tmp');
    await undoKey();
    await expectClear();
  });

  test('drains that cannot finish, and one that only has to wait', async () => {
    const { image } = (await kubectlJson(scene.cluster, 'get', 'deployment', 'web')).spec.template.spec.containers[0];
    const container = { name: 'main', image, command: ['/bin/busybox', 'sleep', '9999'] };
    const podSpec = (more) => ({ terminationGracePeriodSeconds: 0, containers: [container], ...more });
    const named = (name) => ({ name, namespace: 'shop', labels: { app: name } });
    const deployment = (name, replicas, more) => ({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: named(name),
      spec: {
        replicas,
        selector: { matchLabels: { app: name } },
        template: { metadata: { labels: { app: name } }, spec: podSpec(more) },
      },
    });
    const budget = (name, demand) => ({
      apiVersion: 'policy/v1',
      kind: 'PodDisruptionBudget',
      metadata: named(name),
      spec: { ...demand, selector: { matchLabels: { app: name } } },
    });
    const anywhere = { tolerations: [{ key: 'node-role.kubernetes.io/control-plane', operator: 'Exists' }] };
    const storage = { accessModes: ['ReadWriteOnce'], storageClassName: '' };
    const hostname = (await kubectlJson(scene.cluster, 'get', 'node', 'w1')).metadata.labels['kubernetes.io/hostname'];
    const onW1 = {
      nodeSelectorTerms: [
        { matchExpressions: [{ key: 'kubernetes.io/hostname', operator: 'In', values: [hostname] }] },
      ],
    };
    await kubectl('create namespace shop');
    await until('its service account', () => kubectl('-n shop get serviceaccount default'));
    await create(
      deployment('cart', 1, anywhere),
      budget('cart', { minAvailable: 1 }),
      deployment('pair', 2),
      budget('pair', { maxUnavailable: 1 }),
      deployment('slow', 2, {
        ...anywhere,
        containers: [
          {
            ...container,
            readinessProbe: { exec: { command: ['/bin/busybox', 'test', '-e', '/dev/shm/ready'] }, periodSeconds: 3 },
          },
        ],
      }),
      budget('slow', { minAvailable: 1 }),
      { apiVersion: 'v1', kind: 'Pod', metadata: named('bare'), spec: podSpec() },
      {
        apiVersion: 'v1',
        kind: 'PersistentVolume',
        metadata: { name: 'disk' },
        spec: { ...storage, capacity: { storage: '1Mi' }, local: { path: '/srv' }, nodeAffinity: { required: onW1 } },
      },
      {
        apiVersion: 'v1',
        kind: 'PersistentVolumeClaim',
        metadata: named('data'),
        spec: { ...storage, volumeName: 'disk', resources: { requests: { storage: '1Mi' } } },
      },
      deployment('db', 1, {
        ...anywhere,
        volumes: [
          { name: 'data', persistentVolumeClaim: { claimName: 'data' } },
          { name: 'cache', emptyDir: {} },
        ],
      }),
    );
    await until('the pods to run', async () => (await kubectl('-n shop get pods')).match(/Running/g)?.length === 7);
    await kubectl('-n shop exec deploy/slow -- /bin/busybox touch /dev/shm/ready');
    await until(
      'one to be Ready',
      async () => (await kubectlJson(scene.cluster, '-n', 'shop', 'get', 'pdb', 'slow')).status.currentHealthy === 1,
    );

    const lines = await expectFindings(
      '1.32.3',
      /^blocker drain-feasible .*shop\/cart demands minAvailable: 1 of 1 pod.*never/,
      /^blocker drain-feasible \[w1\] .*shop\/pair .*taints.*never/,
      /^blocker drain-feasible \[w1\] .*shop\/bare has no controller/,
      /^blocker drain-feasible \[w1\] .*shop\/db-\S+ would lose the data in its emptyDir/,
      /^warning drain-feasible .*shop\/slow .*no eviction now/,
      /^warning drain-feasible \[w1\] shop\/db-\S+ will be down.*volume \(data\)/,
    );
    expect(lines.filter((line) => !line.includes(' drain-feasible '))).toEqual([]);
    await kubectl('delete namespace/shop persistentvolume/disk');
    await expectClear();
  });

  test("admission that would keep pods out, and no node for kubeadm's Job", async () => {
    await kubectl('label namespace default pod-security.kubernetes.io/enforce=restricted');
    await kubectl('taint nodes --all dedicated=ours:NoSchedule');
    await create({
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: 'ValidatingWebhookConfiguration',
      metadata: { name: 'dead' },
      webhooks: [
        {
          name: 'dead.example.com',
          clientConfig: { url: 'https://127.0.0.1:1/' },
          namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': 'kube-system' } },
          rules: [{ operations: ['CREATE'], apiGroups: [''], apiVersions: ['v1'], resources: ['pods'] }],
          sideEffects: 'None',
          admissionReviewVersions: ['v1'],
        },
      ],
    });
    await expectFindings(
      '1.32.3',
      /^blocker pod-admission .*ReplicaSet default\/web-.*violates PodSecurity/,
      /^blocker pod-admission \[cp1\] .*mirror Pod kube-system\/etcd-cp1.*dead\.example\.com/,
      /^blocker health-check-job .*Admission refuses the pod.*dead\.example\.com/,
      /^blocker health-check-job .*No node can take it/,
    );
    await kubectl('delete validatingwebhookconfiguration dead');
    await kubectl('taint nodes --all dedicated-');
    await kubectl('label namespace default pod-security.kubernetes.io/enforce-');
    await expectClear();
  });

  test('add-ons with edits that kubeadm would drop, or cannot check', async () => {
    const patchProxy = (nodeSelector) =>
      kubectl(
        `-n kube-system patch daemonset kube-proxy -p ${JSON.stringify({ spec: { template: { spec: { nodeSelector } } } })}`,
      );
    await kubectl('label nodes --all proxied=yes');
    await patchProxy({ proxied: 'yes' });
    await kubectl('-n kube-system rollout restart daemonset kube-proxy');
    await kubectl('-n kube-system patch service kube-dns -p {"spec":{"internalTrafficPolicy":"Local"}}');
    await kubectl('-n kube-system patch configmap coredns -p {"data":{"db.example":"zone"}}');
    await expectFindings(
      '1.32.3',
      /^blocker addon-edits .*DaemonSet kube-proxy .*kubectl-patch set in it: nodeSelector\S*\.$/,
      /^blocker addon-edits .*Service kube-dns .*internalTrafficPolicy/,
      /^warning corefile .*db\.example/,
    );
    await patchProxy({ proxied: null });
    await kubectl('-n kube-system patch service kube-dns -p {"spec":{"internalTrafficPolicy":null}}');
    await kubectl('-n kube-system patch configmap coredns -p {"data":{"db.example":null}}');
    await expectClear();
  });

  test('a removed API, in use and in a Helm release, whose secrets go nowhere', async () => {
    const password = 'correct-horse-battery';
    const manifest = `---\napiVersion: flowcontrol.apiserver.k8s.io/v1beta3\nkind: FlowSchema\n---\napiVersion: v1\nkind: Secret\nstringData: {a: ${password}}\n`;
    const release = gzipSync(JSON.stringify({ manifest, config: { password } })).toString('base64');
    const labels = { owner: 'helm', status: 'deployed', name: 'limits' };
    await create({
      apiVersion: 'v1',
      kind: 'Secret',
      type: 'helm.sh/release.v1',
      metadata: { name: 'sh.helm.release.v1.limits.v1', labels },
      stringData: { release },
    });
    await kubectl('get --raw /apis/flowcontrol.apiserver.k8s.io/v1beta3/flowschemas');
    const lines = await expectFindings(
      '1.32.3',
      /^blocker removed-apis \[cp1\] .*flowschemas in flowcontrol\.apiserver\.k8s\.io\/v1beta3, which 1\.32/,
      /^warning removed-apis .*Helm release default\/limits records FlowSchema/,
    );
    expect(lines.join()).not.toContain(password);
    await kubectl('delete secret sh.helm.release.v1.limits.v1');
    await sh('cp1', 'kill -9 "$(pidof kube-apiserver)"');
    await expectClear();
  });
});
