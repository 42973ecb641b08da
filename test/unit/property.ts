import fc from 'fast-check';

/** Checks a property on the same cases every time, unless KUBEFERRY_TEST_SEED asks for others. */
export function forAll(arbitrary, check, numRuns = 200) {
  const property = fc.asyncProperty(arbitrary, async (value) => void (await check(value)));
  return fc.assert(property, { seed: Number(process.env.KUBEFERRY_TEST_SEED ?? 1), numRuns });
}

/** Text that is thick with these pieces. */
export function textOf(...pieces) {
  return fc.string({ unit: fc.oneof(fc.constantFrom(...pieces), fc.string({ unit: 'grapheme', maxLength: 1 })) });
}
