import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';

/** How long anything may take before it counts as a hang. It says nothing about speed. */
export const PATIENCE_MS = 60_000;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const iso = (milliseconds) => new Date(milliseconds).toISOString();

export const fromNow = (milliseconds) => iso(Date.now() + milliseconds);

export const between = (earlier, later) => Date.parse(later) - Date.parse(earlier);

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

export const inParallel = (count, start) => Promise.all(times(count, start));

export const ids = (records) => records.map((record) => record.id);

/** Counts equal values: `['a', 'b', 'a']` gives `{ a: 2, b: 1 }`. */
export function tally(values) {
  const counts = {};
  for (const value of values) {
    counts[value] = (counts[value] ?? 0) + 1;
  }
  return counts;
}

/** Counts replies by the code of a problem, or else by status. */
export const outcomes = (replies) => tally(replies.map(({ status, body }) => body.code ?? status));

/** Asserts the fields that `expected` has, and ignores the others. */
export function assertFields(actual, expected) {
  const picked = Object.fromEntries(Object.keys(expected).map((key) => [key, actual[key]]));
  assert.deepEqual(picked, expected);
}

/** Asserts some fields of each record. `fields` names them, and each row has their values. */
export function assertRows(records, fields, rows) {
  const names = fields.split(' ');
  assert.deepEqual(
    records.map((record) => names.map((name) => record[name])),
    rows,
  );
}

export function assertNotBefore(time, deadline) {
  assert.ok(between(deadline, time) >= 0, `${time} is before ${deadline}`);
}

/** Polls until `probe` gives something truthy, and returns that. */
export async function until(what, probe) {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    const result = await probe();
    if (result) {
      return result;
    }
    assert.ok(performance.now() < deadline, `gave up waiting until ${what}`);
    await sleep(10);
  }
}

export const untilPast = (time) => until(`${time} has passed`, () => Date.now() > Date.parse(time));

export const untilLogged = (server, pattern) =>
  until(`the log has ${pattern}`, () => pattern.test(server.log));
