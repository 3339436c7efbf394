import { createWriteStream } from 'node:fs';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';

import * as lapseShop from '../lib/lapse-shop.mjs';
import { withLapse } from '../lib/lapse.mjs';
import { formatCount, progress } from '../lib/report.mjs';
import { outputOf, start } from '../lib/sandbox.mjs';
import { checkEqual } from '../lib/scenario.mjs';
import { HOST, residentBytes } from '../lib/server.mjs';
import { median } from '../lib/stats.mjs';
import { SKU, UNITS_AMPLE, chunksOf, distinctOrders } from '../lib/workload.mjs';

/** @import { Server } from '../lib/server.mjs' */

const ROWS = 200_000;
const MANY_ROWS = 10 * ROWS;
const OFFER = { units: UNITS_AMPLE, sale: false };
const DAY_MS = 86_400_000;
const PEAK_POLL_MS = 10;

/**
 * Deadlines are a day or more ahead, spread over three hours, and have no zone.
 * @param {number} count
 */
function* csvOf(count) {
  const firstMs = Date.now() + 2 * DAY_MS;
  let row = 0;
  yield 'id,buyer,sku,quantity,amount,expires_at\n';
  for (const orders of chunksOf(distinctOrders(count), 10_000)) {
    const lines = orders.map(({ id, buyer }) => {
      const deadline = new Date(firstMs + (row++ * DAY_MS) / 8 / count).toISOString();
      return `${id},${buyer},${SKU},1,19.99,${deadline.slice(0, 19).replace('T', ' ')}\n`;
    });
    yield lines.join('');
  }
}

/**
 * The peak is the kernel's high-water mark, as last read before the command ended.
 * @param {Server} lapse
 * @param {string} file
 */
async function runImport(lapse, file) {
  const flags = ['--json', '--timezone=Asia/Shanghai', `--url=http://${HOST}:${lapse.port}`];
  const startedMs = performance.now();
  const program = start(process.env.LAPSE_BIN ?? 'build/lapse', [
    'orders',
    'import',
    file,
    ...flags,
  ]);
  let peakBytes = 0;
  const poll = setInterval(() => {
    try {
      peakBytes = residentBytes({ ...lapse, pid: Number(program.child.pid) }, 'VmHWM');
    } catch {
      // It has just ended.
    }
  }, PEAK_POLL_MS);
  const output = await outputOf(program).finally(() => clearInterval(poll));
  const summary = JSON.parse(output.slice(output.lastIndexOf('{')));
  checkEqual('lapse: the peak memory was read', peakBytes > 0, true);
  return { seconds: (performance.now() - startedMs) / 1000, peakBytes, summary };
}

/** @param {number} count */
function measure(count) {
  return withLapse(async (lapse) => {
    const file = join(lapse.folder, 'orders.csv');
    await pipeline(csvOf(count), createWriteStream(file));
    await lapseShop.openOffer(lapse, OFFER);

    const first = await runImport(lapse, file);
    checkEqual('lapse: orders imported', first.summary.imported, count);
    if (count === ROWS) {
      const again = await runImport(lapse, file);
      checkEqual('lapse: orders found by a second run', again.summary.already_there, count);
    }
    await lapseShop.checkPending(lapse, OFFER, count);
    progress(`lapse: ${formatCount(count)} rows in ${first.seconds.toFixed(1)} s`);
    return first;
  });
}

/**
 * @param {number} count
 * @param {{ seconds: number, peakBytes: number }[]} runs
 */
function rowsOf(count, runs) {
  const seconds = median(runs.map((run) => run.seconds));
  const megabytes = median(runs.map((run) => run.peakBytes)) / 1e6;
  return [
    { measure: `Time for ${formatCount(count)} rows`, lapse: `${seconds.toFixed(1)} s` },
    { measure: "The command's peak resident memory", lapse: `${megabytes.toFixed(1)} MB` },
  ];
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const orderImport = {
  name: 'import',
  summary: 'time and memory of `lapse orders import`, for 200,000 rows and ten times as many',
  async run({ rounds }) {
    const runs = [];
    while (runs.length < rounds) {
      runs.push(await measure(ROWS));
    }
    return [...rowsOf(ROWS, runs), ...rowsOf(MANY_ROWS, [await measure(MANY_ROWS)])];
  },
};
