// Creating and editing a sale. The API replaces a sale whole, so what the form does not show is
// sent back as it was.
import { at, call, find, now } from '../app/api.js';
import { HOUR, MINUTE } from '../app/format.js';
import { stringify } from '../app/json.js';
import { t } from '../app/language.js';
import { Mistake } from '../app/problems.js';
import { addressOf } from '../app/route.js';
import { settings } from '../app/settings.js';
import { ask } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import {
  countField,
  durationField,
  durationMs,
  idField,
  moneyField,
  row,
  textField,
  timeField,
} from '../ui/fields.js';
import { button } from '../ui/parts.js';

/** @import { Sale, SaleItem } from '../app/types.js' */

/**
 * @param {SaleItem | null} item
 * @param {number} [saleLimit] The reply does not say whether an item's limit is its own; one that
 *   equals the sale's is taken to follow it.
 */
function itemFields(item, saleLimit) {
  const taken = item ? item.held + item.sold : 0;
  const ownLimit = item?.limit_per_buyer === saleLimit ? null : item?.limit_per_buyer;
  const sku = idField(t('SKU'), { value: item?.sku, disabled: item !== null });
  const quantity = countField(t('Quantity'), { value: item?.quantity, min: item ? taken : 1 });
  const price = moneyField(t('Price'), settings.currency.get(), { value: item?.price });
  const limit = countField(t('Own limit'), { value: ownLimit, min: 1 });
  const remove = button(t('Remove'), () => node.remove());
  const node = h('div', { class: 'item' }, sku.node, quantity.node, price.node, limit.node, remove);

  remove.disabled = taken + (item?.queued ?? 0) > 0;
  const read = () => ({
    sku: sku.read(),
    quantity: quantity.read(),
    price: price.read(),
    limit_per_buyer: limit.optional(),
    data: item?.data,
  });
  return { node, read };
}

/** @param {Sale | null} sale */
function itemsEditor(sale) {
  const items = (sale?.items ?? [null]).map((item) => itemFields(item, sale?.limit_per_buyer));
  const add = button(t('Add an item'), () => {
    const added = itemFields(null);
    items.push(added);
    add.before(added.node);
    added.node.querySelector('input')?.focus();
  });
  const node = h(
    'fieldset',
    {},
    h('legend', {}, t('Items')),
    items.map((item) => item.node),
    add,
  );
  const read = () => {
    const kept = items.filter((item) => item.node.isConnected);
    if (kept.length === 0) {
      throw new Mistake(t('A sale needs at least one item.'));
    }
    return kept.map((item) => item.read());
  };
  return { node, read };
}

/** @param {Sale | null} sale */
function termsEditor(sale) {
  const nextHourMs = Math.ceil(now() / HOUR) * HOUR;
  const starts = timeField(t('Starts'), sale?.starts_at ?? nextHourMs);
  const ends = timeField(t('Ends'), sale?.ends_at ?? nextHourMs + 2 * HOUR);
  const expires = durationField(t('Time to pay'), sale ? durationMs(sale.expires_in) : 15 * MINUTE);
  const limit = countField(t('Limit per buyer'), {
    value: sale?.limit_per_buyer ?? 1,
    min: 1,
    hint: t('Of each item without its own limit.'),
  });
  const open = countField(t('Unpaid orders per buyer'), {
    value: sale?.max_open_per_buyer,
    min: 1,
  });
  const queue = countField(t('Queue limit'), { value: sale?.queue_limit });
  const topic = idField(t('Topic'), { value: sale?.topic });
  const read = () => ({
    starts_at: starts.read(),
    ends_at:
      ends.read() > starts.read()
        ? ends.read()
        : ends.refuse(t('The end must be after the start.')),
    expires_in: expires.read(),
    limit_per_buyer: limit.read(),
    max_open_per_buyer: open.optional(),
    queue_limit: queue.optional(),
    topic: topic.optional(),
  });
  const more = h('details', {}, h('summary', {}, t('More settings')), row(open, queue, topic));
  return { main: [row(starts, ends), row(expires, limit)], more, read };
}

/** What only an edit changes, as text to compare. @param {Sale} sale */
function termsOf({ items, ...sale }) {
  const figures = { available: 0, held: 0, sold: 0, queued: 0 };
  return stringify([
    { ...sale, now: 0, state: 0, ended_at: 0 },
    items.map((it) => ({ ...it, ...figures })),
  ]);
}

/** @param {Sale | null} sale Null for a new one. */
export function editSale(sale) {
  const id = idField(t('ID'), { value: sale?.id, disabled: sale !== null });
  const name = textField(t('Name (optional)'), { value: sale?.name });
  const terms = termsEditor(sale);
  const items = itemsEditor(sale);
  ask({
    title: t(sale ? 'Edit sale' : 'New sale'),
    text: t('The quantities are set aside from stock as soon as you save.'),
    fields: [row(id, name), terms.main, items.node, terms.more],
    confirm: t('Save'),
    async act() {
      const path = at`/v1/sales/${id.read()}`;
      const body = {
        name: name.optional(),
        ...terms.read(),
        items: items.read(),
        data: sale?.data,
      };
      const current = await find(path);
      if (current && !sale) {
        id.refuse(t('This is already in use.'));
      }
      if (current && sale && termsOf(current) !== termsOf(sale)) {
        throw new Mistake(t('Someone else has edited this sale. Close this and look again.'));
      }
      await call('PUT', path, body);
      location.hash = addressOf('sales', id.read());
      return t('The sale is saved.');
    },
  });
}
