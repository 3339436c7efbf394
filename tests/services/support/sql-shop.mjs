// A shop's tables, and the statements that close its orders.
import { assertFields, times } from '../../e2e/support/helpers.mjs';
import { freshName } from './service.mjs';

/** The first failure that counts makes a dead letter. */
export const UNFORGIVING = { max_attempts: 1, backoff: '1ms' };

/**
 * Makes unpaid orders with ids from 1, each of which has taken one unit of the only SKU, and used
 * the coupon with its own id.
 */
export async function openShop(database, count) {
  const [orders, skus, coupons] = times(3, freshName);
  const rows = (rest) => times(count, (n) => `(${n + 1}, ${rest})`);
  await database.sql(`CREATE TABLE ${orders} (id BIGINT PRIMARY KEY, status VARCHAR(16));
    CREATE TABLE ${skus} (sku INT PRIMARY KEY, stock INT);
    CREATE TABLE ${coupons} (id BIGINT PRIMARY KEY, used INT);
    INSERT INTO ${orders} VALUES ${rows("'unpaid'")};
    INSERT INTO ${skus} VALUES (1, 0);
    INSERT INTO ${coupons} VALUES ${rows(1)}`);
  return {
    ...{ orders, skus, coupons },
    settings: {
      statement: `UPDATE ${orders} SET status = 'closed' WHERE id = :payload.id AND status = 'unpaid'`,
      then: [
        `UPDATE ${skus} SET stock = stock + 1 WHERE sku = 1`,
        `UPDATE ${coupons} SET used = used - 1 WHERE id = :payload.coupon_id`,
      ],
    },
    /** How many orders are closed, and how many units and coupons are back. */
    async returned() {
      const [row] = await database.sql(`SELECT
        (SELECT COUNT(*) FROM ${orders} WHERE status = 'closed'),
        (SELECT stock FROM ${skus} WHERE sku = 1),
        (SELECT SUM(1 - used) FROM ${coupons})`);
      return row.map(Number);
    },
  };
}

/** Makes one event for each payload, all in one batch. */
export async function send(lapse, payloads) {
  for (const response of await lapse.batch(
    payloads.map((data) => ['POST', '/v1/orders', { data }]),
  )) {
    assertFields(response, { status: 201 });
  }
}

/** The payloads that close the orders from `first` to `last`. */
export const ordersFrom = (first, last) =>
  times(last - first + 1, (n) => ({ id: first + n, coupon_id: first + n }));
