// What both sides are asked to do.

export const CONNECTIONS = 256;
export const SKU = 'hot';
export const SALE = 'rush';
export const PRICE = 1999;

/** More than any run can order. */
export const UNITS_AMPLE = 100_000_000;

/** Longer than any run, so that no hold lapses unless the scenario asks for it. */
export const HOLD_MS = 3_600_000;
export const SALE_MS = 86_400_000;

/** Both load generators replace each of these with its own 12-digit number below `ID_RANGE`. */
export const RANDOM_ID = '__rand_int__';

/** The widest range that redis-benchmark takes. It is also a prime. */
export const ID_RANGE = 2 ** 31 - 1;

/**
 * The goods on sale, or just in stock.
 * @typedef {{ units: number, sale: boolean }} Offer
 */

/** @typedef {{ id: string, buyer: string }} Order */

/**
 * Orders whose ids and buyers look like the load generators', but never repeat: multiplying
 * modulo a prime shuffles the numbers below it.
 * @param {number} count
 * @returns {Generator<Order>}
 */
export function* distinctOrders(count) {
  let id = 1;
  let buyer = 1;
  for (let made = 0; made < count; made++) {
    // Both multipliers are primitive roots, so every number comes up before any comes twice.
    id = (id * 48_271) % ID_RANGE;
    buyer = (buyer * 69_621) % ID_RANGE;
    yield { id: String(id).padStart(12, '0'), buyer: String(buyer).padStart(12, '0') };
  }
}

/**
 * Orders whose ids and buyers no load generator can draw.
 * @param {string} prefix
 * @param {number} count
 * @returns {Order[]}
 */
export function namedOrders(prefix, count) {
  return Array.from({ length: count }, (_, index) => ({
    id: `${prefix}-${index}`,
    buyer: `${prefix}-buyer-${index}`,
  }));
}

/**
 * @template T
 * @param {Iterable<T>} items
 * @param {number} size
 */
export function* chunksOf(items, size) {
  let chunk = [];
  for (const item of items) {
    chunk.push(item);
    if (chunk.length === size) {
      yield chunk;
      chunk = [];
    }
  }
  if (chunk.length > 0) {
    yield chunk;
  }
}
