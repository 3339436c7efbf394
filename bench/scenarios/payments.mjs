import { once } from 'node:events';
import { Agent, request } from 'node:http';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';

import { fromTests } from '../lib/fixtures.mjs';
import { placeOrders } from '../lib/lapse-shop.mjs';
import { KEY, call, readCounts, readMetrics, withLapse } from '../lib/lapse.mjs';
import { comparisonRow, formatCount, formatMs, progress } from '../lib/report.mjs';
import { checkBetween, checkEqual } from '../lib/scenario.mjs';
import { HOST } from '../lib/server.mjs';
import { percentile } from '../lib/stats.mjs';
import { forEachAtOnce, secondsOf, timeCallsDuring } from '../lib/waiting.mjs';
import { PRICE, namedOrders } from '../lib/workload.mjs';

/** @import { Server } from '../lib/server.mjs' */

/** @typedef {{ headers: Record<string, string>, body: string }} Notice */

/**
 * @typedef {object} Double A provider, from the tests.
 * @property {Record<string, string>} settings
 * @property {number} slownessMs
 * @property {(trade: string) => void} scan
 * @property {(trade: string) => void} pay
 * @property {(trade: string) => Notice} notice
 * @property {(status: number, text: string) => boolean} isAck
 */

const PROVIDERS = [
  { name: 'WeChat Pay v2', file: 'wechat-v2', start: 'startWeChatV2' },
  { name: 'WeChat Pay v3', file: 'wechat-v3', start: 'startWeChatV3' },
  { name: 'Alipay', file: 'alipay', start: 'startAlipay' },
];
const NOTICES = 4000;
const OPEN_TRADES = 10_000;
const CONNECTIONS = 64;
const SLOWNESS_MS = 2000;

const agent = new Agent({ keepAlive: true });

/**
 * @template T
 * @param {(typeof PROVIDERS)[number]} provider
 * @param {string} queryAfter
 * @param {(lapse: Server, double: Double) => Promise<T>} use
 */
async function withProvider({ file, start }, queryAfter, use) {
  /** @type {(() => void)[]} */
  const endings = [];
  const test = { after: endings.push.bind(endings), diagnostic: progress };
  /** @type {Double} */
  const double = await (await fromTests(`e2e/support/doubles/${file}`))[start](test);
  const config = [
    ...['[provider pay]', `notify_url = http://${HOST}/notify/pay`],
    ...['rate = 100000', `query_after = ${queryAfter}`],
    ...Object.entries(double.settings).map((setting) => setting.join(' = ')),
  ];
  return withLapse((lapse) => use(lapse, double), {
    config,
    flags: [`--admin-key=${KEY}`],
  }).finally(() => endings.forEach((end) => end()));
}

/**
 * @param {Server} lapse
 * @param {number} count
 */
async function openTrades(lapse, count) {
  const orders = namedOrders('trade', count);
  /** @type {string[]} */
  const trades = [];
  await placeOrders(lapse, orders, (order) => ({ ...order, amount: PRICE }));
  await forEachAtOnce(orders, CONNECTIONS, async ({ id }) => {
    trades.push((await call(lapse, 'POST', `/v1/orders/${id}/payments`, { provider: 'pay' })).id);
  });
  return trades;
}

/**
 * @param {Server} lapse
 * @param {Double} double
 */
async function timeNotices(lapse, double) {
  const notices = (await openTrades(lapse, NOTICES)).map((trade) => {
    double.scan(trade);
    double.pay(trade);
    return double.notice(trade);
  });
  const options = { host: HOST, port: lapse.port, method: 'POST', path: '/notify/pay', agent };
  const seconds = await secondsOf(() =>
    forEachAtOnce(notices, CONNECTIONS, async ({ headers, body }) => {
      const [response] = await once(request({ ...options, headers }).end(body), 'response');
      checkEqual(
        'a notice is acknowledged',
        double.isAck(response.statusCode, await text(response)),
        true,
      );
    }),
  );
  checkEqual('lapse: orders still unpaid', (await readCounts(lapse)).pending, 0);
  return NOTICES / seconds;
}

/**
 * @param {Server} lapse
 * @param {Double} double
 * @param {number} seconds
 */
async function timeOtherOrders(lapse, double, seconds) {
  const p99Ms = async () => {
    const order = () => call(lapse, 'POST', '/v1/orders', { amount: PRICE });
    return percentile(await timeCallsDuring(sleep(seconds * 1000), order), 99);
  };
  const calls = async () => (await readMetrics(lapse))('lapse_provider_calls_total', '');

  const idleMs = await p99Ms();
  await openTrades(lapse, OPEN_TRADES);
  double.slownessMs = SLOWNESS_MS;
  await sleep(SLOWNESS_MS);
  const before = await calls();
  const slowMs = await p99Ms();
  checkBetween('lapse: calls to the slow provider', (await calls()) - before, 100, Infinity);
  const measure = `Other orders' p99, with ${formatCount(OPEN_TRADES)} trades at a 2 s provider`;
  return comparisonRow(measure, formatMs, slowMs, idleMs, 'lapse, idle');
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const payments = {
  name: 'payments',
  summary: 'verified notices a second, and other orders beside a slow provider',
  async run({ seconds }) {
    const rows = [];
    for (const provider of PROVIDERS) {
      const rate = await withProvider(provider, '1h', timeNotices);
      progress(`${provider.name}: ${formatCount(rate)}/s`);
      rows.push({ measure: `Notices a second, ${provider.name}`, lapse: formatCount(rate) });
    }
    const slow = await withProvider(PROVIDERS[0], '5s', (lapse, double) =>
      timeOtherOrders(lapse, double, seconds),
    );
    return [...rows, slow];
  },
};
