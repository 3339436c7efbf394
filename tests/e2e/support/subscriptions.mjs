// What the tests of subscriptions share: configuring one, making events, and watching it.
import assert from 'node:assert/strict';

import { assertFields, times, until } from './helpers.mjs';

/** The INI text of a section. A setting that is `undefined` is left out, and a list repeated. */
export function section(name, settings, type = 'subscription') {
  const lines = Object.entries(settings).flatMap(([key, value = []]) =>
    [value].flat().map((each) => `${key} = ${each}\n`),
  );
  return `[${type} ${name}]\n${lines.join('')}`;
}

/** Makes one `order.created` event each for the orders `PREFIX-0`, `PREFIX-1` and so on. */
export async function makeEvents(api, prefix, count, fields = {}) {
  const calls = times(count, (n) => ['POST', '/v1/orders', { id: `${prefix}-${n}`, ...fields }]);
  for (const response of await api.batch(calls)) {
    assertFields(response, { status: 201 });
  }
}

/** Polls until `holds` is true of the subscription, and returns it. */
export async function awaitSubscription(api, name, what, holds) {
  let last;
  const probe = async () => {
    last = await api.get(`/v1/subscriptions/${name}`).gives(200);
    return holds(last) && last;
  };
  return until(`subscription ${name} ${what}`, probe).catch((error) => {
    throw new Error(`${error.message}; it was ${JSON.stringify(last)}`, { cause: error });
  });
}

/** Waits until every event so far is delivered or dead, and checks the subscription's fields. */
export async function awaitCaughtUp(api, name, fields = { dead: 0 }) {
  const subscription = await awaitSubscription(api, name, 'has no lag', (it) => it.lag === 0);
  assertFields(subscription, fields);
  return subscription;
}

/** Waits until the subscription has delivered at least `count` events. */
export const awaitDelivered = (api, name, count) =>
  awaitSubscription(api, name, `has delivered ${count}`, (it) => it.delivered >= count);

/** Waits until the subscription has reported failures at `count` different times. */
export function awaitFailures(api, name, count) {
  const seen = new Set();
  return awaitSubscription(
    api,
    name,
    `has failed ${count} times`,
    (it) => it.failing && seen.add(it.last_error_at).size >= count,
  );
}

/** Waits until the subscription is failing for this cause. Any one attempt may meet another. */
export const awaitCause = (api, name, cause) =>
  awaitSubscription(api, name, `says ${cause}`, (it) => it.failing && cause.test(it.last_error));

/** An event as the log shows it, from the text that a target was sent. Anything else stays as it is. */
export function parseDelivered(body) {
  const value = JSON.parse(body);
  if (!value?.specversion) {
    return value;
  }
  assert.match(value.sequence, /^\d{20}$/);
  return { ...value, sequence: Number(value.sequence) };
}

/** The text that a target is sent, for an event as the log shows it. */
export const asDelivered = (event) =>
  JSON.stringify({ ...event, sequence: String(event.sequence).padStart(20, '0') });

export const bySequence = (events) => [...events].sort((a, b) => a.sequence - b.sequence);
