// Each sample stands for the stores that were written in its format; see tests/samples/make.mjs.
import assert from 'node:assert/strict';
import { readdirSync } from 'node:fs';
import { it } from 'node:test';

import { NAMESPACES, PROVIDER, readAll, readSources, shapedLike } from '../samples/reading.mjs';
import { readSource } from './support/contract.mjs';
import { DAY, HOUR, ids, times, until } from './support/helpers.mjs';
import { suite } from './support/scenario.mjs';
import { Server } from './support/server.mjs';
import { letterOf, parseBackup, readSample, restore, succeeds, verify } from './support/stores.mjs';

const NEWEST = Number(/FORMAT_VERSION (\d+)/.exec(readSource('src/engine/format.h'))[1]);

/** A server with the sample for its store, and the time at which that was made on its clock. */
async function open(test, version) {
  const { madeAt, answers } = JSON.parse(readSample(`format-${version}.json`));
  const env = { LAPSE_RESTORE_GRACE: '0s' }; // It stands for a store that was never restored.
  const lapse = new Server(test, { steppedClock: true, config: NAMESPACES, env });
  await succeeds(restore(lapse, readSample(`format-${version}.backup`)));
  lapse.clock.stepTo(madeAt);
  return { lapse, answers };
}

for (const version of times(NEWEST, (index) => index + 1)) {
  suite(`the sample of format ${version}`, () => {
    it('is sound, and reads as it did when it was made', async (test) => {
      const { lapse, answers } = await open(test, version);
      if (version === 1) {
        answers.subscriptions.subscriptions[0].lag = 8; // Its 22 had events that the filter leaves out.
      }
      lapse.clock.step(-HOUR); // So that no call to the provider is due yet.
      await lapse.start({ config: NAMESPACES + PROVIDER });
      const actual = { ...(await readAll(lapse)), ...(await readSources(lapse)) };
      assert.deepEqual(shapedLike(answers, actual), answers);
    });

    it('keeps its paid orders past retention, and the reason of a cancellation', async (test) => {
      const { lapse } = await open(test, version);
      await lapse.start({ config: NAMESPACES + PROVIDER });
      const { history } = await lapse.assertOrder('cancelled', { state: 'cancelled' });
      assert.equal(history.at(-1).reason, 'Too slow');
      await lapse.stop();

      lapse.clock.step(300 * DAY);
      await lapse.start({ config: NAMESPACES + PROVIDER, args: ['--retention', '1s'] });
      await until('only what was paid, or is owed money, is left', async () => {
        return ids(await lapse.list('orders')).join() === 'traded,won,paid,late';
      });
      await lapse.assertOrder('paid', { amount_refunded: 250, amount_refundable: 500 });
      await lapse.post('/v1/orders/paid/refunds', { id: 'rest', amount: 500 }).gives(200);
      await lapse.stop();
      await succeeds(verify(lapse));
    });

    it('still knows the ids and the money that it has seen', async (test) => {
      const { lapse } = await open(test, version);
      lapse.clock.step(-HOUR);
      await lapse.start({ config: NAMESPACES + PROVIDER });
      const adjustment = { id: 'broken', delta: -1, reason: 'Dropped' };
      const before = await lapse.events();
      await lapse.post('/v1/stock/tea/adjustments', adjustment).gives(200);
      await lapse.order('cancelled', [{ sku: 'tea', quantity: 1 }]).gives(200);
      await lapse.put('/v1/tasks/cancelled', { due_in: '1d' }).isRefused('task_cancelled');
      await lapse.pay('pending', 'txn-paid').isRefused('id_conflict');
      assert.deepEqual(await lapse.events(), before);
    });

    it('runs its course: deadlines fire, providers are called, and records are pruned', async (test) => {
      const { lapse } = await open(test, version);
      lapse.clock.step(10 * DAY);
      const args = ['--retention', '1s', '--paid-retention', '1s'];
      await lapse.start({ config: NAMESPACES + PROVIDER, args });
      await until('only the order that is owed money is left', async () => {
        const left = [...(await lapse.list('orders')), ...(await lapse.list('tasks'))];
        return ids(left).join() === 'late';
      });
      await lapse.assertStock('tea', { on_hand: 96, available: 96, sold: 4 });
      await lapse.stop();
      await succeeds(verify(lapse));
    });
  });
}

it('the newest sample has every kind of record that an embedded store can', () => {
  const passing = 'mi'; // Only a shared store has nodes, and an index's progress lasts a moment.
  const letters = readdirSync(new URL('../../src/core', import.meta.url), { recursive: true })
    .filter((name) => name.endsWith('.c'))
    .flatMap((name) => [...readSource(`src/core/${name}`).matchAll(/_kind = \{\s*'(.)'/g)])
    .map(([, letter]) => letter)
    .filter((letter) => !passing.includes(letter));
  const [{ rows }] = parseBackup(readSample(`format-${NEWEST}.backup`));
  assert.ok(letters.includes('o'));
  assert.deepEqual(
    letters.filter((letter) => !rows.map(letterOf).includes(letter)),
    [],
  );
});
