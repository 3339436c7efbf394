// Times lapse and Redis in turn.

import { comparisonRow, formatCount, formatMs, progress } from './report.mjs';
import { median, percentile } from './stats.mjs';

/** @import { Row } from './scenario.mjs' */

/** @typedef {{ perSecond: number, p99Ms?: number }} Rate */

/** @param {number[]} figures */
function formatRange(figures) {
  return `${formatCount(percentile(figures, 0))} to ${formatCount(percentile(figures, 100))}`;
}

/**
 * The sides take turns to go first, so that a machine that drifts favours neither.
 * @param {string} unit What is counted, such as "Orders".
 * @param {number} rounds
 * @param {Record<'lapse' | 'peer', () => Promise<Rate>>} sides Each runs one round.
 * @returns {Promise<Row[]>}
 */
export async function compareRates(unit, rounds, sides, peer = 'Redis + Lua') {
  /** @type {Record<keyof sides, number[]>} */
  const rates = { lapse: [], peer: [] };
  /** @type {Record<keyof sides, number[]>} */
  const p99sMs = { lapse: [], peer: [] };
  /** @type {(keyof sides)[]} */
  const turns = ['peer', 'lapse'];

  for (let round = 1; round <= rounds; round++) {
    for (const side of turns) {
      const { perSecond, p99Ms } = await sides[side]();
      progress(`round ${round}, ${side}: ${formatCount(perSecond)}/s`);
      rates[side].push(perSecond);
      p99sMs[side].push(...(p99Ms === undefined ? [] : [p99Ms]));
    }
    turns.reverse();
  }

  const rows = [
    comparisonRow(`${unit} a second`, formatCount, median(rates.lapse), median(rates.peer), peer),
    {
      measure: 'Slowest to fastest round',
      lapse: formatRange(rates.lapse),
      peer,
      theirs: formatRange(rates.peer),
    },
  ];
  if (p99sMs.peer.length > 0) {
    rows.push(
      comparisonRow('Latency, p99', formatMs, median(p99sMs.lapse), median(p99sMs.peer), peer),
    );
  }
  return rows;
}
