import assert from 'node:assert/strict';

import { line } from './support/client.mjs';
import {
  DAY,
  HOUR,
  MINUTE,
  assertFields,
  assertNotBefore,
  fromNow,
  ids,
  inParallel,
  iso,
  outcomes,
  times,
  untilPast,
} from './support/helpers.mjs';
import { STEPPED, scenario, suite } from './support/scenario.mjs';
import { startPolls } from './support/wire.mjs';

const subjects = (events) => events.map((event) => event.subject);

const schedule = (lapse, id, body) => lapse.put(`/v1/tasks/${id}`, body);

const reschedule = (lapse, id, body) => lapse.post(`/v1/tasks/${id}/reschedule`, body);

suite('tasks', () => {
  scenario('one fires once, with its topic and data, and its id stays used', async (lapse) => {
    const body = { due_in: '50ms', topic: 'receipts', data: { order: 7 } };
    const task = await schedule(lapse, 'a', body).gives(201, {
      state: 'scheduled',
      fired_at: null,
    });
    const [event] = await lapse.awaitEvents('task.due', 1);
    assertFields(event, { subject: 'a', topic: 'receipts' });
    assertFields(event.data, { state: 'fired', due_at: task.due_at, data: { order: 7 } });

    await schedule(lapse, 'a', body).gives(200, event.data);
    await schedule(lapse, 'a', { due_in: '1h' }).isRefused('id_conflict');
    await lapse.delete('/v1/tasks/a').isRefused('already_fired');
    await reschedule(lapse, 'a', { due_at: fromNow(HOUR) }).isRefused('already_fired');
  });

  scenario('a repeat does not move the deadline', STEPPED, async (lapse) => {
    const task = await schedule(lapse, 'a', { due_in: '1h' }).gives(201);
    lapse.clock.step(MINUTE);
    await schedule(lapse, 'a', { due_in: '1h' }).gives(200, task);
  });

  scenario('a cancelled one never fires and cannot be brought back', STEPPED, async (lapse) => {
    await schedule(lapse, 'a', { due_in: '1h' }).gives(201);
    await schedule(lapse, 'b', { due_in: '2h' }).gives(201);
    await inParallel(2, () => lapse.delete('/v1/tasks/a').gives(200, { state: 'cancelled' }));
    await schedule(lapse, 'a', { due_in: '1h' }).isRefused('task_cancelled');
    await reschedule(lapse, 'a', { due_at: fromNow(HOUR) }).isRefused('task_cancelled');
    lapse.clock.step(2 * HOUR);
    assert.deepEqual(subjects(await lapse.awaitEvents('task.due', 1)), ['b']);
  });

  scenario(
    'rescheduling moves it either way, unless it has moved already',
    STEPPED,
    async (lapse) => {
      const [soon, late] = [fromNow(HOUR), fromNow(DAY)];
      await schedule(lapse, 'postponed', { due_at: soon }).gives(201);
      await schedule(lapse, 'hastened', { due_at: late }).gives(201);
      await reschedule(lapse, 'postponed', { due_at: late, expected_due_at: soon }).gives(200);
      await reschedule(lapse, 'postponed', { due_at: fromNow(0), expected_due_at: soon }).isRefused(
        'task_changed',
      );
      await reschedule(lapse, 'hastened', { due_at: soon }).gives(200, { due_at: soon });

      lapse.clock.stepTo(soon);
      assert.deepEqual(subjects(await lapse.awaitEvents('task.due', 1)), ['hastened']);
      lapse.clock.stepTo(late);
      assert.deepEqual(subjects(await lapse.awaitEvents('task.due', 2)), ['hastened', 'postponed']);
    },
  );

  scenario('an unknown one is not found', async (lapse) => {
    await lapse.get('/v1/tasks/a').isNotFound();
    await lapse.delete('/v1/tasks/a').isNotFound();
    await reschedule(lapse, 'a', { due_at: fromNow(HOUR) }).isNotFound();
  });

  scenario('when a cancel races the firing, the reply says which won', async (lapse) => {
    await inParallel(100, async (n) => {
      await schedule(lapse, n, { due_in: `${1 + 3 * n}ms` }).gives(201);
      const reply = await lapse.delete(`/v1/tasks/${n}`);
      const winner = { cancelled: 'cancelled', already_fired: 'fired' }[
        reply.body.code ?? reply.body.state
      ];
      await untilPast(fromNow(300));
      await lapse.get(`/v1/tasks/${n}`).gives(200, { state: winner });
    });
  });
});

suite('deadlines', () => {
  scenario('of one at every millisecond of a second, none fires early', async (lapse) => {
    const start = Date.now() + 500;
    const calls = times(1000, (n) => ['PUT', `/v1/tasks/${n}`, { due_at: iso(start + n) }]);
    assert.deepEqual(outcomes(await lapse.batch(calls)), { 201: 1000 });

    for (let after = 0; after < 1000;) {
      const page = await lapse.get(`/v1/events?after=${after}&limit=1000&wait=60s`).gives(200);
      const received = fromNow(0);
      assert.notEqual(page.events.length, 0);
      for (const { data } of page.events) {
        assertNotBefore(data.fired_at, data.due_at);
        assertNotBefore(received, data.due_at);
      }
      after = page.next;
    }
  });

  scenario('a near one set after a far one wakes the server by itself', async (lapse) => {
    await schedule(lapse, 'far', { due_in: '1h' }).gives(201);
    const [poll] = await startPolls(lapse, ['/v1/events?wait=60s']);
    await schedule(lapse, 'near', { due_in: '200ms' }).gives(201);
    assert.deepEqual(subjects((await poll.read()).body.events), ['near']);
  });

  scenario('those weeks and years away fire in their turn', STEPPED, async (lapse) => {
    const tasks = [];
    for (const days of [3650, 50, 25, 24]) {
      tasks.unshift(await schedule(lapse, `${days}d`, { due_in: `${days}d` }).gives(201));
    }
    await lapse.crashAndRestart();
    for (const [index, task] of tasks.entries()) {
      lapse.clock.stepTo(iso(Date.parse(task.due_at) - 10 * MINUTE));
      await lapse.get(`/v1/tasks/${task.id}`).gives(200, { state: 'scheduled' });
      lapse.clock.stepTo(task.due_at);
      const { events } = await lapse.get(`/v1/events?after=${index}&wait=60s`).gives(200);
      assert.deepEqual(subjects(events), [task.id]);
    }
  });

  scenario(
    'the clock stepping an hour forward fires what is due, unasked',
    STEPPED,
    async (lapse) => {
      await schedule(lapse, 'due', { due_in: '30m' }).gives(201);
      await schedule(lapse, 'not-due', { due_in: '2h' }).gives(201);
      const [poll] = await startPolls(lapse, ['/v1/events?wait=60s']);
      lapse.clock.step(HOUR);
      assert.deepEqual(subjects((await poll.read()).body.events), ['due']);
    },
  );

  scenario(
    'the clock stepping back stalls, repeats and revives nothing',
    STEPPED,
    async (lapse) => {
      await lapse.addStock('tea', 1);
      await lapse.order('a', [line('tea')], { expires_in: '20ms' }).gives(201);
      await schedule(lapse, 'before', { due_in: '20ms' }).gives(201);
      await lapse.awaitEvents('task.due', 1);

      lapse.clock.step(-HOUR);
      await lapse.assertOrder('a', { state: 'expired' });
      await lapse.pay('a').isRefused('refund_due', { reason: 'late' });
      const task = await schedule(lapse, 'during', { due_in: '100ms' }).gives(201);
      assert.ok(Date.parse(task.due_at) < Date.now() - 30 * MINUTE, 'time must not be ratcheted');
      await lapse.awaitEvents('task.due', 2);

      lapse.clock.step(HOUR);
      await schedule(lapse, 'after', { due_in: '20ms' }).gives(201);
      assert.deepEqual(subjects(await lapse.awaitEvents('task.due', 3)), [
        'before',
        'during',
        'after',
      ]);
    },
  );

  scenario(
    'an order does not wait behind thousands of tasks due at once',
    STEPPED,
    async (lapse) => {
      const [count, instant] = [8000, fromNow(HOUR)];
      await lapse.batch(times(count, (n) => ['PUT', `/v1/tasks/${n}`, { due_at: instant }]));
      await lapse.addStock('tea', 1);
      await lapse
        .order('a', [line('tea')], { expires_at: iso(Date.parse(instant) + 1) })
        .gives(201);

      lapse.clock.step(2 * HOUR);
      await lapse.order('b', [line('tea')]).gives(201);
      const fired = await lapse.awaitEvents('task.due', count);
      const [expiry] = await lapse.events({ type: 'order.expired' });
      assert.ok(expiry.sequence < fired.at(-1).sequence);
      assert.deepEqual(ids(await lapse.list('tasks', { state: 'scheduled' })), []);
    },
  );
});
