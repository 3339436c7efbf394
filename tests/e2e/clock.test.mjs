// A wall clock that is stepped, under the settings that a shop would have.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { line, liveSale } from './support/client.mjs';
import { HOUR, between, fromNow, until } from './support/helpers.mjs';
import { suite } from './support/scenario.mjs';
import { serve } from './support/server.mjs';

const delayed = (delay) => ({ steppedClock: true, env: { LAPSE_CLOCK_STEP_DELAY: delay } });

const untilStepIs = (lapse, hours) =>
  until(`a step of ${hours} hours is in doubt`, async () => {
    const seconds = (await lapse.metrics()).get('lapse_clock_step_seconds{namespace="default"}');
    return Math.round(seconds / 3600) === hours;
  });

suite('a step of the wall clock', () => {
  it('changes nothing if it is soon undone', async (test) => {
    const lapse = await serve(test, delayed(undefined));
    await lapse.addStock('tea', 5);
    const sale = liveSale([line('tea', 2)], { ends_at: fromNow(HOUR) });
    await lapse.put('/v1/sales/rush', sale).gives(201);
    await lapse.order('before', [line('tea')]).gives(201);

    lapse.clock.step(8 * HOUR);
    await untilStepIs(lapse, 8);
    const { created_at } = await lapse.order('during', [line('tea')]).gives(201);
    lapse.clock.step(-8 * HOUR);
    await untilStepIs(lapse, 0);

    assert.ok(between(created_at, fromNow(0)) >= 0, `${created_at} is in the future`);
    await lapse.get('/v1/sales/rush').gives(200, { state: 'live' });
    await lapse.assertStock('tea', { held: 2 });
    assert.match(lapse.log, /the wall clock stepped by \+2\d{7} ms: .* keeps its own time/);
  });

  it('is followed once it has lasted', async (test) => {
    const lapse = await serve(test, delayed('1s'));
    await lapse.order('a').gives(201);
    lapse.clock.step(8 * HOUR);
    await lapse.awaitEvents('order.expired', 1);
    await untilStepIs(lapse, 0);
  });
});
