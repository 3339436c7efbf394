// Finding orders.
import { at, list, listOne } from '../app/api.js';
import { NOTHING, count, money } from '../app/format.js';
import { t } from '../app/language.js';
import { addressWith } from '../app/route.js';
import { h } from '../ui/dom.js';
import { isId } from '../ui/fields.js';
import { icon } from '../ui/icons.js';
import {
  aside,
  code,
  empty,
  heading,
  linkTo,
  searchBox,
  tabs,
  time,
  timeLeft,
  toolbar,
} from '../ui/parts.js';
import { ORDER_STATES, badge, choicesOf } from '../ui/states.js';
import { paged, sheet, table } from '../ui/table.js';

/** @import { Order } from '../app/types.js' */
/** @import { Page } from '../app/view.js' */
/** @typedef {import('../app/route.js').Route['query']} Query */

/**
 * Whoever is helping a buyer has some number, and should not have to know which kind it is.
 * @param {string} text
 * @param {Query} query
 * @returns {Promise<Page<Order>>}
 */
async function search(text, { state, sale, after }) {
  if (!isId(text)) {
    return { items: [], next: null };
  }
  const exact = after
    ? []
    : [listOne(at`/v1/orders/${text}`), list('/v1/orders', { transaction_id: text })];
  const pages = await Promise.all([
    ...exact,
    list('/v1/orders', { buyer: text, state, sale, after }),
  ]);
  const orders = pages
    .flatMap(({ items }) => items)
    .filter((order) => (!state || order.state === state) && (!sale || order.sale === sale));
  return {
    items: [...new Map(orders.map((it) => [it.id, it])).values()],
    next: pages[exact.length].next,
  };
}

/** @param {Order} order */
function goods({ items: [first, ...others] }) {
  return first
    ? [
        code(first.sku),
        ` × ${count(first.quantity)}`,
        others.length > 0 && aside(t('and {n} more', { n: count(others.length) })),
      ]
    : NOTHING;
}

/** @param {Order} order */
export const orderStatus = ({ state, expires_at, position }) =>
  h(
    'span',
    { class: 'status' },
    badge(ORDER_STATES, state),
    state === 'pending' && expires_at && timeLeft(expires_at),
    position !== null && t('No. {n}', { n: count(position) }),
  );

/** @param {Order[]} orders */
export const ordersTable = (orders) =>
  table(orders, (order) => order.id, [
    [t('Order'), (order) => linkTo('orders', order.id)],
    [t('State'), orderStatus],
    [t('Buyer'), (order) => code(order.buyer)],
    [t('Items'), goods],
    [t('Amount'), (order) => money(order.amount, order.currency), 'number'],
    [t('Placed at'), (order) => time(order.created_at)],
  ]);

/** @param {Query} query */
function none({ q, state, sale }) {
  if (q) {
    return empty(
      'search',
      t('No order matches'),
      t('A search needs the whole value, exactly as it was sent.'),
      h('a', { href: '#/refunds' }, t('Money that belongs to no order is under Refunds.')),
    );
  }
  return state || sale
    ? empty('search', t('No order matches'))
    : empty(
        'receipt',
        t('No orders yet'),
        t('They appear here as soon as your shop places them.'),
        code('POST /v1/orders'),
      );
}

/** @param {string} sale */
const saleFilter = (sale) =>
  h(
    'a',
    { class: 'button', href: addressWith({ sale: null }), title: t('Remove this filter') },
    t('Sale'),
    code(sale),
    icon('close'),
  );

/** @type {import('../app/sections.js').Opener} */
export const ordersScreen = ({ query: { q, state, sale, after } }) => ({
  title: () => t('Orders'),
  load: () => (q ? search(q, { state, sale, after }) : list('/v1/orders', { state, sale, after })),
  draw: (page) => [
    heading(t('Orders')),
    toolbar(
      searchBox(t('Order ID, buyer or transaction')),
      sale && saleFilter(sale),
      tabs(t('State'), 'state', [['', t('All')], ...choicesOf(ORDER_STATES)]),
    ),
    sheet(paged(page, ordersTable, none({ q, state, sale }))),
  ],
});
