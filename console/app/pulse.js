// A namespace's figures from /metrics, and its watches and outboxes. They are read at every refresh
// of any screen: the menu counts trouble from them, and the chart of lateness has a past by the time
// the overview is opened.
import { call, list, now } from './api.js';
import { HOUR, SECOND, sum } from './format.js';
import { ifAllowed } from './session.js';

/** Ten times as many as a server can run. The rest have stopped, and are yet to be pruned. */
const SOURCES_MAX = 1000;

/** @typedef {{ name: string, labels: Record<string, string>, value: number }} Sample */

/** How many deadlines fired within each bound, as in a Prometheus histogram.
 * @typedef {{ boundMs: number, count: number }[]} Histogram */

/**
 * @param {string} text
 * @returns {Sample[]}
 */
const parseMetrics = (text) =>
  [...text.matchAll(/^lapse_(\w+)\{(.*)\} (\S+)$/gm)].map(([, name, labels, value]) => ({
    name,
    labels: Object.fromEntries([...labels.matchAll(/(\w+)="([^"]*)"/g)].map((it) => it.slice(1))),
    value: Number(value),
  }));

/**
 * The bound within which `share` of the deadlines fired; null if there were none.
 * @param {Histogram} histogram
 * @param {number} share
 */
export function quantile(histogram, share) {
  const total = histogram.at(-1)?.count ?? 0;
  const bucket = histogram.find(({ count }) => total > 0 && count >= total * share);
  // The last bucket has no bound, so the one before it is all that can be said.
  return bucket ? Math.min(bucket.boundMs, histogram[histogram.length - 2].boundMs) : null;
}

export class Pulse {
  /** @type {Sample[]} */
  #samples = [];

  /** The worst lateness between one reading and the next, for the last hour.
   * @type {{ atMs: number, worstMs: number }[]} */
  lateness = [];

  /** One that has stopped has no metrics. @type {import('./types.js').Watch[]} */
  watches = [];

  /** @type {import('./types.js').Outbox[]} */
  outboxes = [];

  /** @param {string} namespace */
  constructor(namespace) {
    this.namespace = namespace;
    this.sinceMs = now();
  }

  async read() {
    await Promise.all([this.#readMetrics(), this.#readSources()]);
  }

  async #readSources() {
    [this.watches, this.outboxes] = await Promise.all(
      /** @type {const} */ (['watches', 'outboxes']).map(async (group) => {
        const page = await ifAllowed(group, () => list(`/v1/${group}`, {}, SOURCES_MAX));
        return page?.items ?? [];
      }),
    );
  }

  async #readMetrics() {
    const samples = parseMetrics((await ifAllowed('metrics', () => call('GET', '/metrics'))) ?? '');
    const before = this.histogram();
    this.#samples = samples.filter(({ labels }) => labels.namespace === this.namespace);

    const fired = this.histogram().map(({ boundMs, count }, index) => ({
      boundMs,
      count: count - (before[index]?.count ?? count),
    }));
    const worstMs = quantile(fired, 1);
    this.lateness = this.lateness.filter(({ atMs }) => atMs > now() - HOUR);
    if (worstMs !== null) {
      this.lateness.push({ atMs: now(), worstMs });
    }
  }

  /** @param {string} name */
  samples(name) {
    return this.#samples.filter((sample) => sample.name === name);
  }

  /** @param {string} name */
  total(name) {
    return sum(this.samples(name).map(({ value }) => value));
  }

  /** @returns {Histogram} Since the server started. */
  histogram() {
    return this.samples('deadline_lateness_seconds_bucket').map(({ labels, value }) => ({
      boundMs: Number(labels.le.replace('Inf', 'Infinity')) * SECOND,
      count: value,
    }));
  }

  /**
   * The subscriptions for which a metric is at least `least`.
   * @param {string} name
   */
  subscriptionsWith(name, least = 1) {
    return this.samples(`subscription_${name}`)
      .filter(({ value }) => value >= least)
      .map(({ labels, value }) => ({ name: labels.subscription, value }));
  }
}
