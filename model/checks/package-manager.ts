import { known } from '../fault.js';
import { blocker, type Check, type Verdict, warning } from '../finding.js';
import { listed } from '../text.js';
import { beforeUpgrade, eachNode } from './with-readiness.js';

export const packageManager: Check = {
  name: 'package-manager',
  summary: 'dpkg is idle and has no work left half done, and the Kubernetes source is checked for signatures.',
  run: beforeUpgrade((upgrade) =>
    eachNode(upgrade, upgrade.facts.nodes, (node, { apt }) => {
      const verdicts: Verdict[] = [];
      const source = known(node.host)?.packages?.source?.path;
      if (apt.lockHolder) {
        const message = `${apt.lockHolder} holds dpkg's lock. An installation waits for it, perhaps with the node drained.`;
        verdicts.push(
          warning([node], message, 'Let it finish, and pause unattended upgrades for the length of the run.'),
        );
      } else if (apt.unfinished.length > 0 && !apt.repairPending) {
        const message = `An earlier installation was cut off (${listed(apt.unfinished)}), and apt installs nothing cleanly until that is mended.`;
        verdicts.push(blocker([node], message, 'Run `dpkg --configure -a`, then `apt-get -f install`.'));
      }
      if (apt.unsigned) {
        const message = `${source} marks the Kubernetes source as trusted, so apt accepts its packages without a signature.`;
        verdicts.push(
          warning([node], message, "Replace the `trusted` option with `signed-by` and the repository's key."),
        );
      }
      return verdicts;
    }),
  ),
};
