import { Fault } from '../../dist/model/fault.js';

export function fault({ code = 'command', passing = false } = {}) {
  return new Fault(code, 'It broke.', 'Mend it.', { passing, evidence: [{ title: 'Its log', text: 'E: broke' }] });
}

/** Fails the step with this label, the first `times` times. With `after`, the step has had its effect by then. */
export function failAt(world, wanted, { times = 1, after = false, ...kind } = {}) {
  const inner = world.around;
  let left = times;
  world.around = async (label, perform, step) => {
    if (label !== wanted || left-- <= 0) return inner(label, perform, step);
    if (after) await perform();
    throw fault(kind);
  };
}

/** Holds the first try of a step until `release`, or until its worker stops. `reached` resolves when it begins. */
export function holdAt(world, wanted) {
  const inner = world.around;
  const hold = {};
  let arrive;
  hold.reached = new Promise((resolve) => {
    arrive = resolve;
  });
  world.around = async (label, perform, step) => {
    if (label === wanted && !hold.release) {
      await new Promise((resolve, reject) => {
        hold.release = resolve;
        step.signal.addEventListener('abort', reject);
        arrive();
      });
    }
    return inner(label, perform, step);
  };
  return hold;
}
