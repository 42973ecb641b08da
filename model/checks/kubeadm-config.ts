import { known } from '../fault.js';
import { blocker, type Check } from '../finding.js';
import { KUBEADM_CONFIG_MAP, kubeadmSettings } from '../kubeadm-settings.js';
import { isRemovedAt } from '../releases.js';
import { beforeUpgrade, notChecked } from './with-readiness.js';

export const kubeadmConfig: Check = {
  name: 'kubeadm-config',
  summary: "Each hop's own kubeadm accepts the ClusterConfiguration, with its feature gates.",
  run: beforeUpgrade(({ facts, readiness: { targets }, hops }) => {
    const gates = Object.keys(kubeadmSettings(facts.configuration).gates);
    for (const [index, { to }] of hops.entries()) {
      const answers = known(targets)?.[to];
      const gone = gates.filter((gate) => isRemovedAt(to, gate, (release) => release.removedKubeadmGates));
      if (gone.length > 0 && (answers === undefined || answers.kubeadmError)) {
        return gone.map((gate) =>
          blocker(
            [],
            `kubeadm ${to} no longer has the feature gate ${gate}, and refuses a configuration that sets it.`,
            `Take it out of featureGates in ${KUBEADM_CONFIG_MAP}.`,
          ),
        );
      }
      // Each hop rewrites the ConfigMap in its own newest format, so only the first meets the present one.
      if (answers?.kubeadmError && (index === 0 || !/old API spec/.test(answers.kubeadmError))) {
        const message = `kubeadm ${to} refuses the ClusterConfiguration: ${answers.kubeadmError}`;
        return [blocker([], message, `Correct it in ${KUBEADM_CONFIG_MAP}.`)];
      }
    }
    return targets.ok ? [] : [notChecked([], targets.fault)];
  }),
};
