import * as lapseShop from '../lib/lapse-shop.mjs';
import { call, callForEach, withLapse } from '../lib/lapse.mjs';
import { comparisonRow, formatCount, formatMs, progress } from '../lib/report.mjs';
import { checkEqual } from '../lib/scenario.mjs';
import { median } from '../lib/stats.mjs';
import { UNITS_AMPLE } from '../lib/workload.mjs';

/** @import { Server } from '../lib/server.mjs' */

/** @typedef {{ lapse: Server, moments: string[] }} Shop A moment follows each chunk of orders. */

const [FEW, MANY] = [10_000, 10_000_000];
const CHUNK = 1000;
const PAID_OF_CHUNK = 100;
const PAGE = 100;
const SAMPLES = 300;
const OFFER = { units: UNITS_AMPLE, sale: false };

/**
 * Ids are scattered, as a shop's are.
 * @param {number} number
 */
function orderOf(number) {
  const id = String(Math.imul(number, 2654435761) >>> 0).padStart(12, '0');
  return { id, buyer: id };
}

/**
 * @param {Server} lapse
 * @param {number} count
 * @returns {Promise<Shop>}
 */
async function fill(lapse, count) {
  const moments = [];
  await lapseShop.openOffer(lapse, OFFER);
  for (let first = 0; first < count; first += CHUNK) {
    const orders = Array.from({ length: CHUNK }, (_, index) => orderOf(first + index));
    await lapseShop.placeOrders(lapse, orders, (order) => lapseShop.orderBody(OFFER, order));
    await callForEach(lapse, orders.slice(0, PAID_OF_CHUNK), 200, lapseShop.payCall);
    moments.push(new Date(Date.now() + 1).toISOString());
  }
  progress(`lapse: has ${formatCount(count)} orders`);
  return { lapse, moments };
}

/**
 * Each asks about one chunk, and gives the records that it found and how many it should have.
 * @type {Record<string, (shop: Shop, chunk: number) => Promise<[unknown[], number]>>}
 */
const QUESTIONS = {
  async 'One order by time'({ lapse, moments }, chunk) {
    return [(await call(lapse, 'GET', `/v1/orders?limit=1&to=${moments[chunk]}`)).orders, 1];
  },
  async 'A page of orders by time'({ lapse, moments }, chunk) {
    return [(await call(lapse, 'GET', `/v1/orders?to=${moments[chunk]}`)).orders, PAGE];
  },
  async 'A page of payments by time'({ lapse, moments }, chunk) {
    return [(await call(lapse, 'GET', `/v1/payments?to=${moments[chunk]}`)).payments, PAGE];
  },
  async 'An order by its transaction'({ lapse }, chunk) {
    const { body } = lapseShop.payCall(orderOf(chunk * CHUNK));
    return [
      (await call(lapse, 'GET', `/v1/orders?transaction_id=${body.transaction_id}`)).orders,
      1,
    ];
  },
};

/**
 * The shops take turns, so that both meet the same machine.
 * @param {Shop[]} shops
 * @param {string} question
 */
async function mediansOf(shops, question) {
  const timesMs = shops.map(() => /** @type {number[]} */ ([]));
  for (let sample = 0; sample < SAMPLES; sample++) {
    for (const [index, shop] of shops.entries()) {
      const chunk = Math.floor(Math.random() * shop.moments.length);
      const startMs = performance.now();
      const [found, expected] = await QUESTIONS[question](shop, chunk);
      timesMs[index].push(performance.now() - startMs);
      checkEqual(`lapse: ${question}`, found.length, expected);
    }
  }
  return timesMs.map(median);
}

/** @type {import('../lib/scenario.mjs').Scenario} */
export const finding = {
  name: 'finding',
  summary: 'lists by time and a search, among ten million orders and ten thousand',
  run: () =>
    withLapse((large) =>
      withLapse(async (small) => {
        const shops = [await fill(large, MANY), await fill(small, FEW)];
        const rows = [];
        for (const question of Object.keys(QUESTIONS)) {
          const [many, few] = await mediansOf(shops, question);
          rows.push(comparisonRow(question, formatMs, many, few, 'lapse, 10,000 orders'));
        }
        return rows;
      }),
    ),
};
