import { describe, it } from 'node:test';

import { auditAcrossCrash } from './audit.mjs';
import { serve } from './server.mjs';

/** Tests that share nothing, run a few at a time because they mostly wait. */
export const suite = (name, body) => describe(name, { concurrency: 3 }, body);

/** A test on a server of its own, which is audited, killed and restarted at the end. */
export function scenario(name, ...rest) {
  const [options, body] = rest.length === 1 ? [{}, ...rest] : rest;
  it(name, async (test) => {
    const lapse = await serve(test, options);
    await body(lapse, test);
    await auditAcrossCrash(lapse);
  });
}

/**
 * The options of a test that moves `lapse.clock` in place of waiting. The audit reads the whole
 * log, so retention has to outlast the longest step.
 */
export const STEPPED = { steppedClock: true, args: ['--retention', '3653d'] };

/** The options of a test that waits for closed records to be pruned. */
export const BRIEF = { args: ['--retention', '1s', '--paid-retention', '1s'] };
