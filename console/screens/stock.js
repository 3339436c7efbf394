// The figures of each SKU.
import { at, call, list, listOne } from '../app/api.js';
import { count, money } from '../app/format.js';
import { randomId } from '../app/json.js';
import { t } from '../app/language.js';
import { refresh } from '../app/route.js';
import { may } from '../app/session.js';
import { settings } from '../app/settings.js';
import { ask } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { QUANTITY_MAX, countField, textField } from '../ui/fields.js';
import {
  aside,
  button,
  code,
  empty,
  heading,
  noMatch,
  picker,
  searchBox,
  toolbar,
} from '../ui/parts.js';
import { paged, sheet, table } from '../ui/table.js';
import { editStock } from './stock-form.js';

/** @import { Stock } from '../app/types.js' */

/** @param {Stock} stock */
function adjust({ sku }) {
  const id = `console-${randomId()}`; // One for the dialog, so that trying again adjusts once.
  const delta = countField(t('Change'), {
    min: -QUANTITY_MAX,
    hint: t('Such as 20 for a delivery, or -3 for breakage.'),
  });
  const reason = textField(t('Reason (optional)'));
  ask({
    title: t('Adjust {sku}', { sku }),
    text: t('This adds to or takes from the count, whatever sells in the meantime.'),
    fields: [delta.node, reason.node],
    confirm: t('Adjust'),
    async act() {
      const body = {
        id,
        delta: delta.read() || delta.refuse(t('Zero changes nothing.')),
        reason: reason.optional(),
      };
      const stock = await call('POST', at`/v1/stock/${sku}/adjustments`, body);
      return t('{sku} now has {n} on hand.', { sku, n: count(stock.on_hand) });
    },
  });
}

/** @param {Stock} stock */
const retire = ({ sku }) =>
  ask({
    title: t('Delete {sku}?', { sku }),
    text: t(
      'Its name, price and count are dropped, and it can no longer be ordered. Its orders can still be read and refunded.',
    ),
    confirm: t('Delete'),
    danger: true,
    act: () => call('DELETE', at`/v1/stock/${sku}`).then(() => t('{sku} is deleted.', { sku })),
  });

/** @param {Stock} stock */
const priceOf = ({ price, currency }) => [
  money(price, currency ?? settings.currency.get()),
  price !== null && currency === null && aside(t('No currency set')),
];

/** @param {Stock[]} rows */
const stockTable = (rows) =>
  table(rows, (stock) => stock.sku, [
    [t('SKU'), (stock) => [code(stock.sku), aside(stock.name)]],
    [t('Price'), priceOf, 'number'],
    [t('On hand'), (stock) => (stock.tracked ? count(stock.on_hand) : t('Not counted')), 'number'],
    [
      t('Available'),
      ({ tracked, available }) =>
        tracked ? h('b', { class: available === 0 && 'soon' }, count(available)) : t('Unlimited'),
      'number',
    ],
    [t('Held'), (stock) => count(stock.held), 'number'],
    [t('In sales'), (stock) => count(stock.allotted), 'number'],
    [t('Sold'), (stock) => count(stock.sold), 'number'],
    [
      t('Actions'),
      (stock) =>
        may('write') && [
          stock.tracked && button(t('Adjust'), () => adjust(stock), 'small'),
          button(t('Edit'), () => editStock(stock), 'small'),
          button(t('Delete'), () => retire(stock), 'small'),
        ],
      'buttons',
    ],
  ]);

function currencyPicker() {
  const choices = Intl.supportedValuesOf('currency').map(
    (it) => /** @type {[string, string]} */ ([it, it]),
  );
  const choose = (/** @type {string} */ currency) => {
    settings.currency.set(currency);
    refresh();
  };
  return h(
    'label',
    { class: 'inline' },
    t('Show prices without a currency in'),
    picker(t('Show prices without a currency in'), choices, settings.currency.get(), choose),
  );
}

/** @type {import('../app/sections.js').Opener} */
export const stockScreen = ({ query: { q, after } }) => ({
  title: () => t('Stock'),
  load: () => (q ? listOne(at`/v1/stock/${q}`) : list('/v1/stock', { after })),
  draw: (page) => [
    heading(t('Stock'), {
      actions: may('write') && button(t('New SKU'), () => editStock(null), 'primary'),
    }),
    toolbar(searchBox(t('SKU')), currencyPicker()),
    sheet(
      paged(
        page,
        stockTable,
        q
          ? noMatch()
          : empty(
              'box',
              t('No stock yet'),
              t('Add a SKU, or import a spreadsheet:'),
              code('lapse stock import FILE'),
            ),
      ),
    ),
  ],
});
