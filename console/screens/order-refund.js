// Asking for a refund of a paid order, and putting its goods back in stock.
import { at, call } from '../app/api.js';
import { count, decimal, money, sum } from '../app/format.js';
import { randomId } from '../app/json.js';
import { t } from '../app/language.js';
import { Mistake } from '../app/problems.js';
import { ask } from '../ui/dialog.js';
import { choiceField, countField, moneyField, row, textField } from '../ui/fields.js';
import { button } from '../ui/parts.js';
import { lineName } from './refunds.js';

/** @import { Phrase } from '../app/language.js' */
/** @import { Line, Order, Payment } from '../app/types.js' */

/** The units that earlier refunds have not put back. @param {Order} order */
function restockable({ items, refunds }) {
  const back = refunds.flatMap(({ restock }) => restock);
  // A refund from before lines had sales names none.
  const lineOf = (/** @type {Line} */ { sku, sale }) =>
    items.find((it) => it.sku === sku && it.sale === sale) ?? items.find((it) => it.sku === sku);
  return items
    .map((line) => ({
      line,
      max: line.quantity - sum(back.filter((it) => lineOf(it) === line).map((it) => it.quantity)),
    }))
    .filter(({ max }) => max > 0);
}

/** @param {Order} order */
function restockEditor(order) {
  const lines = restockable(order).map(({ line, max }) => ({
    line,
    ...countField(t('Put back in stock: {sku}', { sku: lineName(line) }), {
      value: 0,
      max,
      hint: t('At most {max}.', { max: count(max) }),
    }),
  }));
  const read = () =>
    lines
      .map(({ line, optional }) => ({
        sku: line.sku,
        sale: line.sale ?? undefined,
        quantity: optional() ?? 0,
      }))
      .filter(({ quantity }) => quantity > 0);
  return { node: row(...lines), read };
}

/**
 * The most that could be left of a payment. The server also holds back a written-off refund that
 * its provider may yet pay.
 * @param {Order} order
 * @param {Payment} payment
 */
function leftOf({ refunds, amount_refundable }, { amount, transaction_id }) {
  const drawn = refunds.filter(
    (it) =>
      it.reason === 'requested' &&
      it.transaction_id === transaction_id &&
      it.state !== 'written_off',
  );
  return Math.min((amount ?? 0) - sum(drawn.map((it) => it.amount ?? 0)), amount_refundable ?? 0);
}

/**
 * @param {Order} order
 * @param {Payment[]} parts
 */
const partField = (order, parts) =>
  choiceField(t('Refund from'), [
    [
      '',
      t('Any part'),
      t('The latest goes back first. Each part that is drawn on gets its own refund.'),
    ],
    ...parts
      .filter((part) => leftOf(order, part) > 0)
      .map((part) => {
        const id = part.transaction_id ?? '';
        const most = t('At most {max}.', { max: money(leftOf(order, part), order.currency) });
        const hint = `${part.provider ?? t('Reported by the shop')} · ${most}`;
        return /** @type {[string, string, string]} */ ([id, id, hint]);
      }),
  ]);

/**
 * @param {Order} order
 * @param {Payment[]} payments Those that paid it.
 */
function moneyEditor(order, payments) {
  const { amount_refundable: left, currency } = order;
  const hint =
    left === null
      ? t('The payment named no amount, so there is no limit to check.')
      : t('At most {max}: what was paid, less the refunds that are returned or still owed.', {
          max: money(left, currency),
        });
  const amount = moneyField(t('Amount'), currency, { value: left, max: left ?? Infinity, hint });
  const part = payments.length > 1 ? partField(order, payments) : null;
  const chosen = () => payments.find((it) => it.transaction_id === part?.read());
  const most = (payment = chosen()) => (payment ? leftOf(order, payment) : (left ?? Infinity));

  // The amount follows the choice, until someone types another.
  let offered = left;
  part?.node.addEventListener('change', () => {
    if (amount.peek() === offered) {
      offered = most();
      amount.input.value = decimal(offered, currency);
    }
  });

  function read() {
    if (amount.read() > most()) {
      amount.refuse(t('At most {max}.', { max: money(most(), currency) }));
    }
    return { amount: amount.read(), transaction_id: chosen()?.transaction_id };
  }
  return { node: [part?.node, amount.node], read, refuse: amount.refuse };
}

/**
 * @param {Payment[]} payments
 * @returns {Phrase}
 */
function whatFollows(payments) {
  if (payments.every(({ provider }) => provider === null)) {
    return 'This records the refund. Return the money yourself, then mark it as returned.';
  }
  return payments.every(({ provider }) => provider !== null)
    ? 'The payment provider is asked to return the money. This cannot be undone.'
    : 'A part that came through a provider is sent back through it, which cannot be undone. Return any other yourself, then mark it as returned.';
}

/**
 * @param {Order} order
 * @param {boolean} hasMoney Whether there is any left to refund.
 */
function refund(order, hasMoney) {
  const id = `console-${randomId()}`; // One for the dialog, so that trying again refunds once.
  const payments = order.payments.filter(({ state }) => state === 'paid');
  const cash = hasMoney ? moneyEditor(order, payments) : null;
  const goods = restockEditor(order);
  const note = textField(t('Note (optional)'));
  ask({
    title: t(cash ? 'Refund order {id}?' : 'Restock order {id}?', { id: order.id }),
    text: t(
      cash
        ? whatFollows(payments)
        : 'There is no money to refund. This only puts goods back in stock, and cannot be undone.',
    ),
    fields: [cash?.node, goods.node, note.node],
    confirm: t(cash ? 'Refund' : 'Restock'),
    danger: true,
    async act() {
      const body = { id, amount: 0, ...cash?.read(), restock: goods.read(), note: note.optional() };
      if (body.amount === 0 && body.restock.length === 0) {
        cash?.refuse(t('Enter an amount, or put something back in stock.'));
        throw new Mistake(t('Enter a quantity to put back in stock.'));
      }
      await call('POST', at`/v1/orders/${order.id}/refunds`, body);
      return t(
        body.amount > 0 ? 'The refund is recorded.' : 'The return of the goods is recorded.',
      );
    },
  });
}

/** @param {Order} order */
export function refundButton(order) {
  const hasMoney = order.amount_refundable !== 0;
  return (
    (hasMoney || restockable(order).length > 0) &&
    button(t(hasMoney ? 'Refund' : 'Restock'), () => refund(order, hasMoney))
  );
}
