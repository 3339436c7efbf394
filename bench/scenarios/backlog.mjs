import { openOffer, orderBody, placeOrders } from '../lib/lapse-shop.mjs';
import { call, withLapse } from '../lib/lapse.mjs';
import { comparisonRow, formatBytes } from '../lib/report.mjs';
import { checkEqual } from '../lib/scenario.mjs';
import { residentBytes } from '../lib/server.mjs';
import { withNginx } from '../lib/nginx.mjs';
import { UNITS_AMPLE, distinctOrders } from '../lib/workload.mjs';

/** @import { Server } from '../lib/server.mjs' */

const ORDERS = 1_000_000;
const OFFER = { units: UNITS_AMPLE, sale: false };

/** @param {Server} lapse */
async function fill(lapse) {
  await openOffer(lapse, OFFER);
  await placeOrders(lapse, distinctOrders(ORDERS), (order) => orderBody(OFFER, order));
  return residentBytes(lapse, 'VmHWM');
}

/** @param {Server} lapse */
async function fillBacklog(lapse) {
  const bytes = await fill(lapse);
  const { lag, dead } = await call(lapse, 'GET', '/v1/subscriptions/webhook');
  checkEqual('lapse: events waiting', lag, ORDERS + 1); // The stock was an event too.
  checkEqual('lapse: dead letters', dead, 0);
  return bytes;
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const backlog = {
  name: 'backlog',
  summary: 'peak resident memory with one million events behind a webhook that is down',
  async run() {
    const without = await withLapse(fill);
    const behind = await withNginx('return 503;', ({ port }) =>
      withLapse(fillBacklog, { flags: [`--webhook=http://127.0.0.1:${port}/`] }),
    );
    const peer = 'lapse, no subscription';
    return [comparisonRow('Peak resident memory', formatBytes, behind, without, peer)];
  },
};
