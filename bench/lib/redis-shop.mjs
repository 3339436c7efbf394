// The workload in Redis's terms. lua/redis-order.lua describes the keys.

import { createHash } from 'node:crypto';
import { readFileSync } from 'node:fs';

import { query, queryNumber } from './redis.mjs';
import { checkEqual } from './scenario.mjs';
import { HOLD_MS, PRICE, RANDOM_ID, SALE_MS, SKU } from './workload.mjs';

/** @import { Server } from './server.mjs' */
/** @import { Offer, Order } from './workload.mjs' */

const SCRIPT = readFileSync(new URL('../lua/redis-order.lua', import.meta.url), 'utf8');
const SCRIPT_SHA = createHash('sha1').update(SCRIPT).digest('hex');

export const OFFER_KEY = `offer:${SKU}`;

/**
 * @param {Server} redis
 * @param {Offer} offer
 */
export async function openOffer(redis, offer) {
  const fields = {
    unsold: offer.units,
    held: 0,
    price: PRICE,
    hold_ms: HOLD_MS,
    ...(offer.sale && { limit: 1, starts_at: Date.now(), ends_at: Date.now() + SALE_MS }),
  };
  await query(redis, ['HSET', OFFER_KEY, ...Object.entries(fields).flat()]);
  await query(redis, ['SCRIPT', 'LOAD', SCRIPT]);
}

/**
 * The command that orders one unit. By default it is a template for the load generator.
 * @param {Order} [order]
 */
export function orderCommand({ id, buyer } = { id: RANDOM_ID, buyer: RANDOM_ID }) {
  return ['EVALSHA', SCRIPT_SHA, 0, id, buyer, SKU, 1];
}

/**
 * Checks that the stock, the order records, the deadlines and the events all show `count` orders.
 * @param {Server} redis
 * @param {number} count
 */
export async function checkPending(redis, count) {
  checkEqual('Redis: units held', await queryNumber(redis, ['HGET', OFFER_KEY, 'held']), count);
  checkEqual('Redis: order records', await queryNumber(redis, ['HLEN', 'orders']), count);
  checkEqual('Redis: deadlines', await queryNumber(redis, ['ZCARD', 'deadlines']), count);
  checkEqual('Redis: events', await queryNumber(redis, ['XLEN', 'events']), count);
}
