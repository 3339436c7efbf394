// What every delivery target must do, whatever its protocol.
import assert from 'node:assert/strict';
import { once } from 'node:events';
import net from 'node:net';
import { after, before, describe, it } from 'node:test';

import { authority, certificate } from './doubles/keys.mjs';
import { assertFields, until } from './helpers.mjs';
import { serve } from './server.mjs';
import {
  awaitCaughtUp,
  awaitCause,
  awaitDelivered,
  awaitFailures,
  bySequence,
  makeEvents,
  parseDelivered,
  section,
} from './subscriptions.mjs';

const NAME = 'shop';

/** So long that a busy machine causes no retry, and so no repeat. */
const PATIENT = { timeout: '30s' };

/** So few attempts that an outage would make dead letters, if it counted against the events. */
const IMPATIENT = { timeout: '2s', max_attempts: 3, backoff: '10ms' };

const AWKWARD_TEXTS = [
  `it's "quoted"`,
  `'); DROP TABLE orders; --`,
  'two\nlines',
  'a\r\nInjected: header\r\n\r\n',
  'back\\slash\\n: and colon',
  '订单 🧧',
  '%s %n ? $1 :id {topic}',
  'control\u0001and\u0002bytes',
  ' ../spaces/ ',
  '长'.repeat(42),
];

/** A shorter secret, such as a broker's default password, could turn up by chance. */
const SECRET_LENGTH_MIN = 8;
const URL_PASSWORD = /(?<=^\w+:\/\/[^:/@]*:)[^/]*(?=@)/;
const URL_PORT = /(?<=:)\d+(?=[/?,]|$)/g;

function secretsIn(settings) {
  const password = URL_PASSWORD.exec(settings.url)?.[0] ?? '';
  const others = Object.entries(settings)
    .filter(([name]) => /secret|password|authorization|token/.test(name))
    .map(([, value]) => String(value));
  return [password, decodeURIComponent(password), ...others].filter(
    (secret) => secret.length >= SECRET_LENGTH_MIN,
  );
}

async function assertNoSecretShown(lapse, settings) {
  const paths = ['/v1/subscriptions', `/v1/subscriptions/${NAME}/dead`, '/metrics'];
  const replies = await Promise.all(paths.map((path) => lapse.get(path)));
  const shown = [lapse.log, ...replies.map((reply) => reply.text)].join('\n');
  for (const secret of secretsIn(settings)) {
    assert.ok(!shown.includes(secret), `${secret} is shown in:\n${shown}`);
  }
}

/** The port of a server that hangs up on everyone, until the test ends. */
export async function deadPort(test, hangUp = (socket) => socket.destroy()) {
  const server = net.createServer(hangUp).listen(0, '127.0.0.1');
  await once(server, 'listening');
  test.after(() => server.close());
  return server.address().port;
}

/** Waits for `count` different bodies. Gives all that came, repeats included. */
function awaitBodies(destination, count) {
  return until(`the target has ${count} different messages`, async () => {
    const bodies = await destination.received();
    return new Set(bodies).size >= count && bodies;
  });
}

const parseAll = (bodies) => bySequence([...bodies].map(parseDelivered));

async function assertExactlyOnce(lapse, destination, events) {
  await awaitCaughtUp(lapse, NAME, { dead: 0, in_flight: 0, delivered: events.length });
  assert.deepEqual(parseAll(await awaitBodies(destination, events.length)), events);
}

/** The whole log has arrived, and any repeat is the same to the byte. */
async function assertAtLeastOnce(lapse, destination) {
  const events = await lapse.events();
  await awaitCaughtUp(lapse, NAME, { dead: 0, failing: false, delivered: events.length });
  assert.deepEqual(parseAll(new Set(await awaitBodies(destination, events.length))), events);
}

function deliveryTests(subscribe) {
  it('delivers each event once, as the log has it', async (test) => {
    const { lapse, destination } = await subscribe(test, PATIENT);
    await makeEvents(lapse, 'order', 200, { data: { note: 'a gift' } });
    await lapse.put('/v1/tasks/t', { due_in: '1ms' }).gives(201);
    await lapse.awaitEvents('task.due', 1);
    await assertExactlyOnce(lapse, destination, await lapse.events());
  });

  it('delivers only the types and topics that were asked for', async (test) => {
    const filter = { types: 'order.paid, order.cancelled', topics: 'flash, vip' };
    const { lapse, destination } = await subscribe(test, { ...PATIENT, ...filter });
    for (const topic of ['flash', 'plain', 'vip']) {
      await makeEvents(lapse, topic, 3, { topic });
      await lapse.pay(`${topic}-0`).gives(200);
      await lapse.cancel(`${topic}-1`).gives(200);
    }
    const events = await lapse.events();
    const wanted = events.filter((each) => each.type !== 'order.created' && each.topic !== 'plain');
    assert.equal(wanted.length, 4);
    await assertExactlyOnce(lapse, destination, wanted);
  });

  it('gives an event the same id and body when it is sent again', async (test) => {
    const { lapse, destination } = await subscribe(test, PATIENT);
    await makeEvents(lapse, 'order', 5);
    await awaitCaughtUp(lapse, NAME);
    await lapse.crashAndRestart();
    await lapse.post(`/v1/subscriptions/${NAME}/rewind`, { sequence: 1 }).gives(200);
    await awaitCaughtUp(lapse, NAME, { delivered: 10 });
    const bodies = await until('the target has each event twice', async () => {
      const received = await destination.received();
      return received.length >= 10 && received;
    });
    const twice = (await lapse.events()).flatMap((event) => [event, event]);
    assert.deepEqual(parseAll(bodies), twice);
    assert.equal(new Set(bodies).size, 5);
  });

  it('sends only the order with body = data', async (test) => {
    const { lapse, destination } = await subscribe(test, { ...PATIENT, body: 'data' });
    await makeEvents(lapse, 'order', 1, { data: { filler: '长'.repeat(20_000) } });
    const [event] = await lapse.events();
    await assertExactlyOnce(lapse, destination, [event.data]);
  });

  it("sends only the shop's own data, digit for digit, with body = payload", async (test) => {
    const { lapse, destination } = await subscribe(test, { ...PATIENT, body: 'payload' });
    const payload = '{"user":9223372036854775807,"price":19.90}';
    await lapse.post('/v1/orders', `{"id":"o","data":${payload}}`).gives(201);
    await awaitCaughtUp(lapse, NAME);
    assert.deepEqual(await awaitBodies(destination, 1), [payload]);
  });

  it('keeps quotes, line breaks and Chinese in ids and topics as text', async (test) => {
    const { lapse, destination } = await subscribe(test, PATIENT);
    for (const text of AWKWARD_TEXTS) {
      await lapse.post('/v1/orders', { id: text, topic: text, data: text }).gives(201);
    }
    await assertExactlyOnce(lapse, destination, await lapse.events());
  });
}

function outageTests(subscribe, target) {
  it('loses nothing when lapse is killed in the middle of delivering', async (test) => {
    // The rate keeps deliveries under way for long enough to be interrupted.
    const { lapse, destination } = await subscribe(test, { ...PATIENT, rate: 500 });
    for (let round = 0; round < 3; round++) {
      await makeEvents(lapse, `round${round}`, 300);
      await awaitDelivered(lapse, NAME, round * 300 + 20);
      await lapse.crashAndRestart();
    }
    await assertAtLeastOnce(lapse, destination);
  });

  it('starts while the target is down, keeps the backlog, and shows no secret', async (test) => {
    const destination = await target().open({});
    const url = destination.settings.url
      .replace(URL_PORT, await deadPort(test))
      .replace(URL_PASSWORD, 'not-for-the-log');
    const settings = { ...destination.settings, ...IMPATIENT, url };
    const lapse = await serve(test, { config: section(NAME, settings) });
    await makeEvents(lapse, 'order', 50);
    const failing = await awaitFailures(lapse, NAME, IMPATIENT.max_attempts);
    assertFields(failing, { delivered: 0, dead: 0, lag: 50 });
    assert.ok(failing.last_error);
    await assertNoSecretShown(lapse, settings);

    await lapse.stop();
    await lapse.start({ config: section(NAME, { ...destination.settings, ...PATIENT }) });
    await assertExactlyOnce(lapse, destination, await lapse.events());
  });

  it('resumes unaided when the target is restarted', async (test) => {
    const { lapse, destination } = await subscribe(test, { timeout: '5s', rate: 200 });
    await makeEvents(lapse, 'first', 1);
    await awaitDelivered(lapse, NAME, 1);
    await target().syncSchema?.();
    await makeEvents(lapse, 'before', 200);
    await awaitDelivered(lapse, NAME, 20);
    await Promise.all([target().restart(), makeEvents(lapse, 'during', 50)]);
    await makeEvents(lapse, 'after', 50);
    await assertAtLeastOnce(lapse, destination);
    await assertNoSecretShown(lapse, destination.settings);
  });

  it('outwaits a stalled target, while orders, deadlines and workers go on', async (test) => {
    const { lapse, destination } = await subscribe(test, IMPATIENT);
    await lapse.put('/v1/subscriptions/other', { types: ['order.expired'] }).gives(201);
    await makeEvents(lapse, 'before', 5);
    await awaitCaughtUp(lapse, NAME);

    await target().stall();
    try {
      await makeEvents(lapse, 'during', 20, { expires_in: '100ms' });
      await lapse.awaitEvents('order.expired', 20);
      const { deliveries } = await lapse.post('/v1/subscriptions/other/pull', {}).gives(200);
      assert.equal(deliveries.length, 20);
      const failing = await awaitFailures(lapse, NAME, IMPATIENT.max_attempts);
      assertFields(failing, { delivered: 5, dead: 0, lag: 40 });
      await assertNoSecretShown(lapse, destination.settings);
    } finally {
      await target().unstall();
    }
    await assertAtLeastOnce(lapse, destination);
  });
}

/** `trusting(file)` gives the settings for TLS with that file of authorities. */
export function tlsTest(subscribe, trusting) {
  it('delivers over TLS, but not to a server that it does not trust', async (test) => {
    const stranger = certificate('stranger', { algorithm: 'ec' });
    const { lapse: wary } = await subscribe(test, trusting(stranger.certificateFile));
    await makeEvents(wary, 'order', 1);
    assertFields(await awaitCause(wary, NAME, /certificate|SSL|TLS/), { delivered: 0 });

    const { lapse } = await subscribe(test, trusting(authority().certificateFile));
    await makeEvents(lapse, 'order', 20);
    await awaitCaughtUp(lapse, NAME, { dead: 0, delivered: 20 });
  });
}

/**
 * `startTarget()` runs once, and resolves to a real server:
 * - `open(settings)` gives a fresh destination, `{ settings, received() }`: the subscription's settings,
 *   whose `url` has a port, and every message body so far, as strings, with repeats kept.
 * - `restart()` kills the server, and starts it again on the same port and data.
 * - `syncSchema()`, where a server needs it, makes new destinations outlast a kill.
 * - `stall()` and `unstall()` freeze and thaw it, so that its sockets stay open.
 * - `stop()` ends it.
 *
 * `ownTests(subscribe, target)` adds the tests that only this target has.
 */
export function targetSuite(title, startTarget, ownTests) {
  describe(title, () => {
    let target;
    before(async () => {
      target = await startTarget();
    });
    after(() => target?.stop());

    async function subscribe(test, settings) {
      const destination = await target.open(settings);
      const config = section(NAME, { ...destination.settings, ...settings });
      return { lapse: await serve(test, { config }), destination };
    }

    deliveryTests(subscribe);
    ownTests(subscribe, () => target);
    outageTests(subscribe, () => target);
  });
}
