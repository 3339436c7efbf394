import assert from 'node:assert/strict';
import { it } from 'node:test';

import { HOUR, MINUTE, SECOND, assertFields, inParallel, times } from './support/helpers.mjs';
import { STEPPED, scenario, suite } from './support/scenario.mjs';
import { Server } from './support/server.mjs';
import { awaitCaughtUp, makeEvents, section } from './support/subscriptions.mjs';

const JOBS = '/v1/subscriptions/jobs';

const pull = async (lapse, body = {}) =>
  (await lapse.post(`${JOBS}/pull`, body).gives(200)).deliveries;
const receiptsOf = (deliveries) => deliveries.map(({ receipt }) => receipt);
const sequencesOf = (deliveries) => deliveries.map(({ event }) => event.sequence);
const answer = (lapse, verb, deliveries, fields) =>
  lapse.post(`${JOBS}/${verb}`, { receipts: receiptsOf(deliveries), ...fields });

/** Ten workers pull and acknowledge until `count` events are done. Gives their deliveries. */
async function work(lapse, count, body) {
  const done = [];
  await inParallel(10, async () => {
    while (done.length < count) {
      const deliveries = await pull(lapse, { limit: 7, wait: '100ms', ...body });
      await answer(lapse, 'ack', deliveries).gives(200, { stale: [] });
      done.push(...deliveries);
    }
  });
  return done;
}

suite('pull subscriptions', () => {
  scenario('competing workers get each event once', async (lapse) => {
    await lapse.put(JOBS, {}).gives(201, { target: 'pull', lag: 0 });
    const [done] = await Promise.all([
      work(lapse, 1000, { lease: '1h' }),
      makeEvents(lapse, 'o', 1000),
    ]);
    assert.deepEqual(
      sequencesOf(done).sort((a, b) => a - b),
      times(1000, (n) => n + 1),
    );
    await awaitCaughtUp(lapse, 'jobs', { delivered: 1000, in_flight: 0 });
  });

  scenario('a delay of 100 leases gives one delivery', STEPPED, async (lapse) => {
    await lapse.put(JOBS, { types: ['task.due'] }).gives(201);
    await lapse.put('/v1/tasks/t', { due_in: '100m' }).gives(201);
    const working = work(lapse, 1, { lease: '1m' });
    for (let step = 0; step < 9; step++) {
      lapse.clock.step(10 * MINUTE);
      assert.deepEqual(await pull(lapse), []);
    }
    lapse.clock.step(10 * MINUTE);
    assert.deepEqual(
      (await working).map(({ attempt }) => attempt),
      [1],
    );
    lapse.clock.step(HOUR);
    assert.deepEqual(await pull(lapse), []);
  });

  scenario('a lease can be extended, outlives a crash, and ends', STEPPED, async (lapse) => {
    await lapse.put(JOBS, {}).gives(201);
    await makeEvents(lapse, 'o', 1, { expires_in: '9d' });
    const first = await pull(lapse, { lease: '10m' });
    await answer(lapse, 'extend', first, { lease: '1h' }).gives(200, { stale: [] });
    await lapse.crashAndRestart();
    lapse.clock.step(30 * MINUTE);
    assert.deepEqual(await pull(lapse), []);

    lapse.clock.step(HOUR);
    const second = await pull(lapse, { wait: '30s', lease: '1h' });
    assertFields(second[0], { attempt: 2, event: first[0].event });
    await answer(lapse, 'ack', first).gives(200, { stale: receiptsOf(first) });
    await lapse.post(`${JOBS}/ack`, { receipts: ['junk'] }).gives(200, { stale: ['junk'] });
    await lapse.get(JOBS).gives(200, { in_flight: 1, delivered: 0 });
    await answer(lapse, 'ack', second).gives(200, { stale: [] });
  });

  scenario('a nack delays an event, and the last one buries it', STEPPED, async (lapse) => {
    await lapse.put(JOBS, { max_attempts: 2 }).gives(201);
    await makeEvents(lapse, 'o', 1, { expires_in: '9d' });
    await answer(lapse, 'nack', await pull(lapse), { delay: '1h' }).gives(200);
    assert.deepEqual(await pull(lapse), []);
    lapse.clock.step(HOUR + SECOND);
    await answer(lapse, 'nack', await pull(lapse), { error: 'no such user' }).gives(200);

    const { dead } = await lapse.get(`${JOBS}/dead`).gives(200);
    assertFields(dead[0], { sequence: 1, attempts: 2, error: 'no such user' });
    await lapse.post(`${JOBS}/replay`, { sequence: 2 }).isNotFound();
    await lapse.post(`${JOBS}/replay`, {}).gives(200);
    await answer(lapse, 'ack', await pull(lapse)).gives(200);
    await awaitCaughtUp(lapse, 'jobs', { dead: 0, delivered: 1 });
  });

  scenario('it begins now or at the start, filters, rewinds and is deleted', async (lapse) => {
    await makeEvents(lapse, 'old', 2, { topic: 'a' });
    await makeEvents(lapse, 'other', 2, { topic: 'b' });
    await lapse.put('/v1/subscriptions/new', {}).gives(201, { cursor: 4, lag: 0 });
    await lapse.put(JOBS, { from: 'start', topics: ['a'] }).gives(201, { cursor: 0 });
    assert.deepEqual(sequencesOf(await pull(lapse)), [1, 2]);
    await lapse.post(`${JOBS}/rewind`, { sequence: 2 }).gives(200);
    assert.ok(sequencesOf(await pull(lapse)).includes(2));
    await lapse.delete(JOBS).gives(200);
    await lapse.post(`${JOBS}/pull`, {}).isNotFound();
    assert.deepEqual(
      (await lapse.list('subscriptions')).map(({ name }) => name),
      ['new'],
    );
  });

  scenario('the window is bounded, and the rest waits in the log', async (lapse) => {
    await lapse.put(JOBS, {}).gives(201);
    await makeEvents(lapse, 'o', 4200);
    while ((await pull(lapse, { limit: 1000, lease: '1h' })).length > 0);
    await lapse.get(JOBS).gives(200, { in_flight: 4096, lag: 4200 });
  });
});

suite('a bad subscription stops the start, with its line and cause', () => {
  const hook = 'http://127.0.0.1:1/';
  const at = (scheme) => `${scheme}://shop:hidden-word@127.0.0.1:1/`;
  const sql = (statement, more) => ({ url: at('mysql'), statement, ...more });
  const sharded = (more) => sql('DELETE FROM a_{shard}', more);
  const cases = [
    [{ url: 'ftp://127.0.0.1/' }, /:2: url must start with one of: http:\/\//],
    [{ url: 'http://{topic}.localhost/' }, /:2: url must have one host/],
    [{ url: `${hook}{subject}` }, /:2: url may have no placeholder but/],
    [{ url: hook, secret: 'hidden-word' }, /:3: secret must be whsec_/],
    [{ url: hook, types: 'order.expire' }, /:3: types has "order.expire"/],
    [{ url: hook, stream: 's' }, /:3: \[subscription\] has no setting "stream"/],
    [{ url: hook, namespace: 'none' }, /:3: namespace is one that no/],
    [{ url: at('amqp') }, /:1: exchange is required/],
    [{ url: at('amqp'), exchange: 'e', declare_queue: 'q' }, /binding_key is required/],
    [{ url: at('stomp') }, /:1: destination is required/],
    [{ url: at('kafka'), topic: 'a b' }, /:3: topic must come to at most 249 letters/],
    [{ url: at('rocketmq'), topic: '{type}' }, /:3: topic must come to at most 127 letters/],
    [{ url: `${at('redis')}?tls=1`, stream: 's' }, /:2: url may have no option .* ca_file/],
    [{ url: at('mysql'), statement: 'CALL p(:order)' }, /:3: statement has :order, which is not/],
    [{ url: at('mysql'), statement: 'CALL p(?)' }, /:3: statement must name its parameters/],
    [{ url: at('postgres'), statement: "CALL p(':id)" }, /:3: statement has a quotation/],
    [{ url: `${at('postgres')}?nonsense=1`, statement: 'SELECT 1' }, /:2: url must be a URL that/],
    [sql('CALL p()', { then: 'SELECT 1' }), /:4: then needs a statement whose changed rows/],
    [
      sql('DELETE FROM a RETURNING id', { then: 'SELECT 1' }),
      /:4: then needs .* without RETURNING/,
    ],
    [sql('DELETE FROM a', { then: ['SELECT 1', 'COMMIT'] }), /:5: then must be an INSERT/],
    [sql('DELETE FROM a', { then: ['SELECT 1', 'SELECT :no'] }), /:5: then has :no, which/],
    [sql('DELETE FROM a', { then: Array(17).fill('SELECT 1') }), /:20: then .* at most 16 times/],
    [sql('SELECT 1', { timezone: "+08:00'" }), /:4: timezone must be UTC, an offset/],
    [sql('SELECT 1', { shards: '0..1', shard_by: ':id' }), /:5: shard_by needs \{shard\} in/],
    [sharded(), /:1: shards is required, to say what/],
    [sharded({ shards: 'a-b' }), /:4: shards must be a range/],
    [sharded({ shards: '0..1', shard_by: ':payload.a % 2' }), /:5: shard_by must be one parameter/],
    [sharded({ url: 'mysql://{shard}@127.0.0.1:1/' }), /:2: url can have \{shard\} only in/],
  ];
  for (const [settings, cause] of cases) {
    it(cause.source, async (test) => {
      const message = await new Server(test, { config: section('s', settings) }).failToStart();
      assert.match(message, cause);
      assert.ok(!message.includes('hidden-word'), message);
    });
  }
});
