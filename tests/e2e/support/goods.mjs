// A small shop with a flash sale, for the tests of what an order can be made of.
import { line, liveSale } from './client.mjs';
import { assertFields } from './helpers.mjs';

/** A line from the sale `flash`, or from another. */
export const saleLine = (sku, quantity = 1, sale = 'flash') => ({ sku, quantity, sale });

export const SHIPPING = { name: 'shipping', amount: 800 };
export const COUPON = { name: 'coupon', amount: -2000 };

/** A sale of phones at 26,800, with 10 minutes to pay and one for each buyer. */
export const phoneSale = (quantity, fields, price = 26_800) =>
  liveSale([{ ...line('phone', quantity), price }], { expires_in: '10m', ...fields });

/** Stocks 10 phones at 30,000 and 10 cases at 1,500, and opens the sale `flash`. */
export async function openPhoneShop(lapse, sale = phoneSale(2)) {
  await lapse.addStock('phone', 10, { price: 30_000 });
  await lapse.addStock('case', 10, { price: 1500 });
  await lapse.put('/v1/sales/flash', sale).gives(201);
}

/** The buyer's order, under the buyer's name, for a phone in the sale. It waits if it has to. */
export const queueForPhone = (lapse, buyer, fields) =>
  lapse.order(buyer, [line('phone')], { buyer, sale: 'flash', queue: true, ...fields });

/** Asserts the figures of a sale's first item. */
export async function assertOnSale(lapse, figures, sale = 'flash') {
  const { items } = await lapse.get(`/v1/sales/${sale}`).gives(200);
  assertFields(items[0], figures);
}
