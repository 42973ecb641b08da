import { parseDuration } from '../../model/duration.js';
import type { NodeRef } from '../../model/facts.js';
import { Fault } from '../../model/fault.js';
import type { HookPoint, HookSpec } from '../../model/fleet/spec.js';
import { scrub, tail } from '../../model/text.js';
import { runLocally } from '../../remote/local-program.js';
import { script } from '../../remote/script.js';
import { readAttachment } from '../../remote/store/attachments.js';
import { underLock } from '../lock.js';
import type { Step } from '../step.js';
import type { Occasion } from '../types.js';
import { reboot } from './reboot.js';
import { occasionVariables, secretsIn, withoutSecrets } from './user-script.js';

const CONFIGURATION_PATH = '/run/kubeferry/cluster-configuration.yaml';
const REMEDY = 'It is not run again unasked. Correct the cause and retry, or skip the hook.';

export interface HookInput extends Occasion {
  point: HookPoint;
  /** The hook's name. */
  subject: string;
}

/** A join holds no lock. */
export function runHook(step: Step, input: HookInput): Promise<void> {
  return (input.point === 'beforeJoin' ? perform : underLock(perform))(step, input);
}

async function perform(step: Step, input: HookInput): Promise<void> {
  const { point, subject, node } = input;
  const hook = step.cluster.spec.hooks[point]?.find(({ name }) => name === subject);
  if (hook === undefined) return step.log.line(`The fleet file no longer has the hook ${subject}.`);
  const what = `The ${point} hook ${subject}`;
  if (hook.runOn === 'worker') await onWorker(step, input, hook, what);
  else await onNode(step, input, hook, what, node ?? step.cluster.firstControlPlane());
  if (hook.reboot && node) await reboot(step, node, `${point}-${subject}-reboot`, point !== 'beforeJoin');
}

async function onNode(step: Step, input: HookInput, hook: HookSpec, what: string, node: NodeRef): Promise<void> {
  const prepare = async (): Promise<string> => {
    const { text } = await step.cluster.api.configuration();
    await step.cluster.host(node).run(script('write-configuration', { CONFIGURATION_PATH, CONFIGURATION: text }));
    const variables = {
      ...occasionVariables(step, { ...input, node }),
      KUBEFERRY_CLUSTER_CONFIGURATION: CONFIGURATION_PATH,
    };
    step.log.line(`Running ${hook.run.path} (SHA-256 ${hook.run.sha256}).`);
    return script('hook', {
      PROGRAM: (await readAttachment(step.store, hook.run)).toString('base64'),
      VARIABLES: Object.entries(variables).map(([name, value]) => `${name}=${value}`),
      TIMEOUT: hook.timeout,
      TIMEOUT_SECONDS: Math.ceil((parseDuration(hook.timeout) ?? 0) / 1000),
    });
  };
  try {
    await step.runJob(node, what, prepare, `${input.point}-${hook.name}`, { once: true });
  } catch (error) {
    if (!(error instanceof Fault) || error.info.code !== 'command' || error.info.passing) throw error;
    throw new Fault('hook', error.message, REMEDY, { evidence: error.info.evidence });
  }
}

/** It runs to its end even if the worker is asked to stop. If the worker dies, nobody knows how far it got. */
async function onWorker(step: Step, input: HookInput, hook: HookSpec, what: string): Promise<void> {
  const { records, log, call } = step;
  const name = [input.hop, input.point, hook.name, input.node?.name, call.attempt].filter(Boolean).join('_');
  let trouble = (await records.hookResult(name))?.trouble;
  let output = '';
  if (trouble === undefined) {
    const secrets = secretsIn(hook.env);
    const [content, { text }] = await Promise.all([
      readAttachment(step.store, hook.run),
      step.cluster.api.configuration(),
    ]);
    step.signal.throwIfAborted();
    if (!(await records.claimHook(name)))
      throw new Fault(
        'hook',
        `${what} was cut off when its worker stopped, and may have done part of its work.`,
        REMEDY,
      );
    log.line(`Running ${hook.run.path} (SHA-256 ${hook.run.sha256}).`);
    const onLine = (raw: string): void => {
      const line = scrub(withoutSecrets(raw, secrets));
      log.line(line);
      log.waitingFor(`${what}: ${line.slice(0, 200)}`);
      output = tail(`${output}\n${line}`, 20);
    };
    const variables = { ...secrets, ...occasionVariables(step, input) };
    const files = { KUBEFERRY_CLUSTER_CONFIGURATION: text };
    trouble =
      (await runLocally({ content, variables, files, timeoutMs: parseDuration(hook.timeout) ?? 0, onLine })) ?? null;
    await records.saveHookResult(name, { trouble });
  }
  if (trouble !== null)
    throw new Fault('hook', `${what} failed: ${trouble}.`, REMEDY, {
      evidence: [{ title: 'The end of its output', text: output.trim() }],
    });
}
