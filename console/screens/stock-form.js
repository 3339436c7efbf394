// Adding a SKU, and edits that cannot undo a sale made while the form was open.
import { at, call, find, isProblem } from '../app/api.js';
import { t } from '../app/language.js';
import { settings } from '../app/settings.js';
import { ask } from '../ui/dialog.js';
import {
  countField,
  currencyField,
  idField,
  moneyField,
  row,
  textField,
  tickField,
} from '../ui/fields.js';

/** @import { Stock } from '../app/types.js' */

/** A price and its currency are sent together. @param {Stock | null} stock */
function priceEditor(stock) {
  const first = stock ? stock.currency : settings.currency.get();
  // Once a SKU has a currency, the API cannot take it away.
  const currency = currencyField(t('Currency'), first, !stock?.currency && t('Each order’s own'));
  const unit = () => currency.optional() ?? settings.currency.get();
  const price = moneyField(t('Price'), unit(), { value: stock?.price });
  currency.input.onchange = () => price.setCurrency(unit());

  function changes() {
    const had = { price: stock?.price ?? undefined, currency: stock?.currency ?? undefined };
    const wanted = {
      price: had.price === undefined ? price.optional() : price.read(),
      currency: currency.optional(),
    };
    return wanted.price === had.price && wanted.currency === had.currency ? {} : wanted;
  }
  return { node: row(price, currency), changes };
}

/** @param {Stock | null} stock */
function countEditor(stock) {
  const untracked = tickField(
    t('Do not count it'),
    t('For goods that never sell out, such as downloads. Any count that it has is dropped.'),
    stock?.tracked === false,
  );
  const onHand = countField(t('On hand'), {
    value: stock?.on_hand,
    hint: t('Including units that are held or in sales.'),
  });
  untracked.input.onchange = () => (onHand.node.hidden = untracked.read());
  onHand.node.hidden = untracked.read();
  let expected = stock ? (stock.on_hand ?? undefined) : 0;

  function changes() {
    if (untracked.read()) {
      return stock?.tracked === false ? {} : { tracked: false };
    }
    return onHand.read() === stock?.on_hand
      ? {}
      : { tracked: true, on_hand: onHand.read(), expected_on_hand: expected };
  }

  /** Having been told of another count, the next try overwrites it. @param {unknown} error */
  function learnFrom(error) {
    expected = isProblem(error, 'stock_changed') ? error.body.on_hand : expected;
    throw error;
  }
  return { node: [untracked.node, onHand.node], changes, learnFrom };
}

/** @param {Stock | null} stock Null for a new SKU. */
export function editStock(stock) {
  const sku = idField(t('SKU'), { value: stock?.sku, disabled: stock !== null });
  const name = textField(t('Name (optional)'), { value: stock?.name });
  const price = priceEditor(stock);
  const units = countEditor(stock);

  // Only what was changed is sent, so that a new name goes through while the SKU is selling.
  const changes = () => ({
    ...((name.optional() ?? '') !== (stock?.name ?? '') && { name: name.optional() ?? '' }),
    ...price.changes(),
    ...units.changes(),
  });
  ask({
    title: t(stock ? 'Edit SKU' : 'New SKU'),
    fields: [row(sku, name), price.node, units.node],
    confirm: t('Save'),
    async act() {
      const path = at`/v1/stock/${sku.read()}`;
      if (!stock && (await find(path))) {
        sku.refuse(t('This is already in use.'));
      }
      await call('PUT', path, changes()).catch(units.learnFrom);
      return t('{sku} is saved.', { sku: sku.read() });
    },
  });
}
