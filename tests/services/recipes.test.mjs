import assert from 'node:assert/strict';
import { it } from 'node:test';

import { DAY, HOUR, until } from '../e2e/support/helpers.mjs';
import { blocksOf, follow } from '../e2e/support/manual.mjs';
import { serve } from '../e2e/support/server.mjs';
import { startMySql } from './support/mysql.mjs';

const PAGE = 'docs/recipes.md';

it('the recipes do what they say, over sixteen days', async (test) => {
  const database = await startMySql();
  test.after(() => database.stop());
  // With no index, a comparison in floating point would take the last two ids for the same.
  await database.sql(`CREATE TABLE orders (id BIGINT, status VARCHAR(16));
    INSERT INTO orders VALUES (1001, 'unpaid'), (1002, 'paid'),
      (1867432905118240769, 'shipped'), (1867432905118240770, 'shipped')`);
  const statusesBecome = (wanted) =>
    until(`the statuses are ${wanted}`, async () => {
      return `${await database.sql('SELECT status FROM orders ORDER BY id')}` === wanted;
    });
  const config = blocksOf(PAGE, 'ini')
    .join('')
    .replace(/mysql:\/\/.*/g, database.url);
  const lapse = await serve(test, { config, steppedClock: true });
  await follow(PAGE, lapse);

  lapse.clock.step(HOUR);
  await statusesBecome('closed,paid,shipped,shipped');
  lapse.clock.step(16 * DAY);
  await statusesBecome('closed,paid,received,shipped');

  const fired = (await lapse.awaitEvents('task.due', 4)).map(({ subject }) => subject);
  assert.deepEqual(fired, ['post-42', 'remind-SF77', 'receipt-1867432905118240769', 'delete-u9-2']);
  const { deliveries } = await lapse.post('/v1/subscriptions/eraser/pull', {}).gives(200);
  assert.deepEqual(
    deliveries.map(({ event }) => event.data.data),
    [{ user: 9 }],
  );
});
