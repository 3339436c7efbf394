import { formatCount, formatMs, progress } from '../lib/report.mjs';
import { run } from '../lib/sandbox.mjs';
import { PATIENCE_MS, SCHEMES } from '../schemes/all.mjs';

/** @import { Verdict } from '../schemes/trial.mjs' */

/**
 * In a network namespace of its own, because RocketMQ listens on every interface.
 * @param {string} name
 * @param {number} seconds
 * @returns {Promise<Verdict>}
 */
async function runTrial(name, seconds) {
  const trial = [
    'env',
    `LAPSE_BIN=${process.env.LAPSE_BIN}`,
    process.execPath,
    'bench/schemes/trial.mjs',
  ];
  const output = await run('scripts/isolated', [...trial, name, seconds]);
  return JSON.parse(output.slice(output.lastIndexOf('\n') + 1));
}

/** @param {number | null} ms */
const formatLateness = (ms) => (ms === null ? 'not in time' : formatMs(ms));

/** @type {import('../lib/scenario.mjs').Scenario} */
export const schemes = {
  name: 'schemes',
  summary: 'lateness beside each of the usual ways to fire a deadline',
  charted: true,
  async run({ seconds }) {
    const body = [];
    const bars = [];
    for (const name of Object.keys(SCHEMES)) {
      const { medianMs, p99Ms, worstMs, ...counts } = await runTrial(name, seconds);
      const cells = [
        name,
        ...[medianMs, p99Ms, worstMs].map(formatLateness),
        ...[counts.early, counts.missing, counts.repeated].map(formatCount),
      ];
      progress(cells.join(' | '));
      body.push(cells);
      bars.push({
        label: name,
        value: Math.max(p99Ms ?? PATIENCE_MS, 0),
        text: formatLateness(p99Ms),
      });
    }
    return {
      header: ['Scheme', 'Median', 'p99', 'Worst', 'Early', 'Not in time', 'Repeated'],
      body,
      chart: { title: 'Lateness, p99 (logarithmic)', bars, logarithmic: true },
    };
  },
};
