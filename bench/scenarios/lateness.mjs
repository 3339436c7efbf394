import { latenessRows, timeDeadlines } from '../lib/deadlines.mjs';
import { withLapse } from '../lib/lapse.mjs';
import { formatMs, progress } from '../lib/report.mjs';
import { percentile } from '../lib/stats.mjs';

/** @type {import('../lib/scenario.mjs').Scenario} */
export const lateness = {
  name: 'lateness',
  summary: 'from a deadline to its event reaching a client, at 1,000 deadlines a second',
  async run({ seconds, rounds }) {
    /** @type {number[]} */
    let samplesMs = [];
    for (let round = 1; round <= rounds; round++) {
      const roundMs = await withLapse((lapse) => timeDeadlines(lapse, seconds));
      progress(`round ${round}: p99 ${formatMs(percentile(roundMs, 99))}`);
      samplesMs = samplesMs.concat(roundMs);
    }
    return latenessRows(samplesMs);
  },
};
