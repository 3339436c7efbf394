// What an order's prices come to, and which currency a sale's are in.
import { at, findAll } from './api.js';
import { ifAllowed } from './session.js';
import { settings } from './settings.js';

/** By SKU. One that is not known, since the key may not read it or it is deleted, is left out.
 * @typedef {Map<string, string>} Currencies */

/**
 * The currency of each item's price: its own, or else its SKU's, or else the viewer's choice.
 * @param {{ sku: string, currency?: string | null }[]} items
 * @returns {Promise<Currencies>}
 */
export async function itemCurrencies(items) {
  const paths = items.filter((it) => !it.currency).map(({ sku }) => at`/v1/stock/${sku}`);
  const found = paths.length > 0 ? await ifAllowed('stock', () => findAll(paths)) : null;
  const known = [...items.filter((it) => it.currency), ...(found ?? []).filter(Boolean)];
  return new Map(known.map(({ sku, currency }) => [sku, currency ?? settings.currency.get()]));
}

/** It may be more than a number holds. @param {{ price: number | null, quantity: number }} line */
export const lineTotal = ({ price, quantity }) =>
  price === null ? null : BigInt(price) * BigInt(quantity);

/**
 * The amount that the server would work out: null if a line has no price, or there is nothing to
 * add up.
 * @param {{ items: Parameters<typeof lineTotal>[0][], charges: { amount: number }[] }} order
 */
export function addUp({ items, charges }) {
  const terms = [...items.map(lineTotal), ...charges.map(({ amount }) => BigInt(amount))];
  const known = terms.filter((term) => term !== null);
  if (known.length === 0 || known.length < terms.length) {
    return null;
  }
  const total = known.reduce((a, b) => a + b);
  return total > 0n ? total : 0n;
}

/** Whether its amount is not what its prices come to. @param {import('./types.js').Order} order */
export const hasOwnAmount = (order) =>
  order.amount !== null && addUp(order) !== BigInt(order.amount);

/** What an order that can be paid still needs. @param {import('./types.js').Order} order */
export const amountDue = ({ amount, amount_paid }) =>
  amount === null ? null : amount - (amount_paid ?? 0);
