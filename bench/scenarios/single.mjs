import { timeLapse, timeRedis } from '../lib/accepted-orders.mjs';
import { withLapse } from '../lib/lapse.mjs';
import { withRedis } from '../lib/redis.mjs';
import { comparisonRow, formatMs } from '../lib/report.mjs';
import { UNITS_AMPLE } from '../lib/workload.mjs';

const OFFER = { units: UNITS_AMPLE, sale: true };
const LOAD = { connections: 1 };

/** @type {import('../lib/scenario.mjs').Scenario} */
export const single = {
  name: 'single',
  summary: "one connection's latency for a sale order",
  async run({ seconds }) {
    const theirs = await withRedis((redis) => timeRedis(redis, OFFER, seconds, LOAD));
    const ours = await withLapse((lapse) => timeLapse(lapse, OFFER, seconds, LOAD));
    return [
      comparisonRow('Latency, median', formatMs, ours.medianMs, theirs.medianMs),
      comparisonRow('Latency, p99', formatMs, ours.p99Ms, theirs.p99Ms),
    ];
  },
};
