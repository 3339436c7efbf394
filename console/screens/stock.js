// Stock, and edits that cannot undo a sale made while the form was open.
import { at, call, find, isProblem, list, listOne } from '../app/api.js';
import { count, money } from '../app/format.js';
import { randomId } from '../app/json.js';
import { t } from '../app/language.js';
import { refresh } from '../app/route.js';
import { may } from '../app/session.js';
import { settings } from '../app/settings.js';
import { ask } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { QUANTITY_MAX, countField, idField, moneyField, row, textField } from '../ui/fields.js';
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

/** @import { Stock } from '../app/types.js' */

/** @param {Stock | null} stock Null for a new SKU. */
function edit(stock) {
  const sku = idField(t('SKU'), { value: stock?.sku, disabled: stock !== null });
  const name = textField(t('Name (optional)'), { value: stock?.name });
  const price = moneyField(t('Price'), settings.currency.get(), { value: stock?.price });
  const onHand = countField(t('On hand'), {
    value: stock?.on_hand,
    hint: t('Including units that are held or in sales.'),
  });
  let expected = stock?.on_hand ?? 0;

  // Only what was changed is sent, so that a new name goes through while the SKU is selling.
  const changes = () => ({
    ...((name.optional() ?? '') !== (stock?.name ?? '') && { name: name.optional() ?? '' }),
    ...((price.optional() ?? null) !== (stock?.price ?? null) && { price: price.read() }),
    ...(onHand.read() !== stock?.on_hand && { on_hand: onHand.read(), expected_on_hand: expected }),
  });
  ask({
    title: t(stock ? 'Edit SKU' : 'New SKU'),
    fields: [row(sku, name), row(onHand, price)],
    confirm: t('Save'),
    async act() {
      const path = at`/v1/stock/${sku.read()}`;
      if (!stock && (await find(path))) {
        sku.refuse(t('This is already in use.'));
      }
      await call('PUT', path, changes()).catch((error) => {
        expected = isProblem(error, 'stock_changed') ? error.body.on_hand : expected;
        throw error;
      });
      return t('{sku} is saved.', { sku: sku.read() });
    },
  });
}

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

/** @param {Stock[]} rows */
const stockTable = (rows) =>
  table(rows, (stock) => stock.sku, [
    [t('SKU'), (stock) => [code(stock.sku), aside(stock.name)]],
    [t('Price'), (stock) => money(stock.price), 'number'],
    [t('On hand'), (stock) => count(stock.on_hand), 'number'],
    [
      t('Available'),
      (stock) => h('b', { class: stock.available === 0 && 'soon' }, count(stock.available)),
      'number',
    ],
    [t('Held'), (stock) => count(stock.held), 'number'],
    [t('In sales'), (stock) => count(stock.allotted), 'number'],
    [t('Sold'), (stock) => count(stock.sold), 'number'],
    [
      t('Actions'),
      (stock) =>
        may('write') && [
          button(t('Adjust'), () => adjust(stock), 'small'),
          button(t('Edit'), () => edit(stock), 'small'),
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
    t('Prices are in'),
    picker(t('Prices are in'), choices, settings.currency.get(), choose),
  );
}

/** @type {import('../app/sections.js').Opener} */
export const stockScreen = ({ query: { q, after } }) => ({
  title: () => t('Stock'),
  load: () => (q ? listOne(at`/v1/stock/${q}`) : list('/v1/stock', { after })),
  draw: (page) => [
    heading(t('Stock'), {
      actions: may('write') && button(t('New SKU'), () => edit(null), 'primary'),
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
