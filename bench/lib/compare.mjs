// Times lapse and Redis in turn.

import { comparisonRow, formatCount, formatMs, progress } from './report.mjs';
import { median, percentile } from './stats.mjs';

/** @import { Row } from './scenario.mjs' */

/** @typedef {{ perSecond: number, p99Ms: number }} Rate */

/** @param {number[]} figures */
function formatRange(figures) {
  return `${formatCount(percentile(figures, 0))} to ${formatCount(percentile(figures, 100))}`;
}

/**
 * The sides take turns to go first, so that a machine that drifts favours neither.
 * @param {string} unit What is counted, such as "Orders".
 * @param {number} rounds
 * @param {Record<'lapse' | 'redis', () => Promise<Rate>>} sides Each runs one round.
 * @returns {Promise<Row[]>}
 */
export async function compareRates(unit, rounds, sides) {
  /** @type {Record<keyof sides, number[]>} */
  const rates = { lapse: [], redis: [] };
  /** @type {Record<keyof sides, number[]>} */
  const p99sMs = { lapse: [], redis: [] };
  /** @type {(keyof sides)[]} */
  const turns = ['redis', 'lapse'];

  for (let round = 1; round <= rounds; round++) {
    for (const side of turns) {
      const { perSecond, p99Ms } = await sides[side]();
      progress(`round ${round}, ${side}: ${formatCount(perSecond)}/s, p99 ${formatMs(p99Ms)}`);
      rates[side].push(perSecond);
      p99sMs[side].push(p99Ms);
    }
    turns.reverse();
  }

  return [
    comparisonRow(`${unit} a second`, formatCount, median(rates.lapse), median(rates.redis)),
    {
      measure: 'Slowest to fastest round',
      lapse: formatRange(rates.lapse),
      redis: formatRange(rates.redis),
    },
    comparisonRow('Latency, p99', formatMs, median(p99sMs.lapse), median(p99sMs.redis)),
  ];
}
