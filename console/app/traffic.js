// Orders placed, paid and expired in each second of the last hour, counted from the event log.
//
// A server can make events far faster than a browser should read them. Past a budget, only the
// newest are read, and those passed over are taken to be of the same mix and evenly spread.
import { callInBatch, isProblem, now, withQuery } from './api.js';
import { HOUR, SECOND } from './format.js';

/** @import { LogEvent } from './types.js' */

export const TYPES = ['order.created', 'order.paid', 'order.expired'];

const FIRST_EVENTS_MAX = 5000;
const EVENTS_MAX = 2000; // At each refresh after the first.
const PAGE_SIZE = 1000;
const PAGES_MAX = 10; // A page of large events is cut short.
const RECENT_MAX = 7;

/** @param {string | number} time */
const secondOf = (time) => Math.floor(new Date(time).getTime() / SECOND);

/**
 * @param {number} after
 * @returns {Promise<{ events: LogEvent[], next: number }>}
 */
const readPage = (after) =>
  callInBatch('GET', withQuery('/v1/events', { after, limit: PAGE_SIZE })).catch((error) => {
    if (isProblem(error, 'cursor_too_old')) {
      return { events: [], next: error.body.after };
    }
    throw error;
  });

/**
 * @param {number} after
 * @param {number} head
 */
async function readLog(after, head) {
  const events = [];
  let next = after;
  for (let pages = 0; next < head && pages < PAGES_MAX; pages++) {
    const page = await readPage(next);
    events.push(...page.events);
    next = page.next;
  }
  return { events, next };
}

export class Traffic {
  /** For each second, a count of each of TYPES. @type {Map<number, number[]>} */
  #seconds = new Map();
  /** @type {number | null} */
  #cursor = null;

  /** The newest events, newest first. @type {LogEvent[]} */
  recent = [];
  /** Nothing is known of the time before this. */
  sinceMs = 0;
  /** Nor of the time after this. */
  readAtMs = 0;
  /** Counts up to this time are estimates. */
  estimatedUntilMs = 0;

  /** @param {number} head The number of the log's last event. */
  async catchUp(head) {
    // After a restore, the log ends before the cursor.
    const cursor = this.#cursor === null ? null : Math.min(this.#cursor, head);
    const after = Math.max(cursor ?? 0, head - (cursor === null ? FIRST_EVENTS_MAX : EVENTS_MAX));
    const { events, next } = await readLog(after, head);

    if (events.length > 0 && cursor === null && after > 0) {
      this.sinceMs = Date.parse(events[0].time);
    } else if (events.length > 0 && cursor !== null && after > cursor) {
      this.#estimate(after - cursor, events);
    }
    for (const { type, time } of events) {
      this.#add(secondOf(time), type, 1);
    }
    this.#forget();
    this.recent = [...events.slice(-RECENT_MAX).reverse(), ...this.recent].slice(0, RECENT_MAX);
    this.#cursor = next;
    this.readAtMs = now();
  }

  /**
   * The counts of each of TYPES in a span of whole seconds.
   * @param {number} fromMs
   * @param {number} toMs
   */
  between(fromMs, toMs) {
    const totals = TYPES.map(() => 0);
    for (let second = secondOf(fromMs); second < secondOf(toMs); second++) {
      this.#seconds.get(second)?.forEach((value, index) => (totals[index] += value));
    }
    return totals.map(Math.round);
  }

  /**
   * @param {number} second
   * @param {string} type
   * @param {number} amount
   */
  #add(second, type, amount) {
    if (TYPES.includes(type)) {
      const counts = this.#seconds.get(second) ?? TYPES.map(() => 0);
      counts[TYPES.indexOf(type)] += amount;
      this.#seconds.set(second, counts);
    }
  }

  /**
   * @param {number} skipped How many events were passed over before `sample`.
   * @param {LogEvent[]} sample
   */
  #estimate(skipped, sample) {
    const last = secondOf(sample[0].time);
    const first = Math.min(secondOf(this.readAtMs), last);
    for (const type of TYPES) {
      const share = sample.filter((event) => event.type === type).length / sample.length;
      for (let second = Math.max(first, last - HOUR / SECOND); second <= last; second++) {
        this.#add(second, type, (skipped * share) / (last - first + 1));
      }
    }
    this.estimatedUntilMs = Date.parse(sample[0].time);
  }

  #forget() {
    const oldest = secondOf(now() - HOUR);
    for (const second of this.#seconds.keys()) {
      if (second < oldest) {
        this.#seconds.delete(second);
      }
    }
  }
}
