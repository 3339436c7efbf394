// Reporting money that came through the shop's own gateway: for one order, or for several.
import { at, call, find, isProblem } from '../app/api.js';
import { count } from '../app/format.js';
import { t } from '../app/language.js';
import { amountDue } from '../app/prices.js';
import { Mistake } from '../app/problems.js';
import { ifAllowed } from '../app/session.js';
import { settings } from '../app/settings.js';
import { ask } from '../ui/dialog.js';
import { currencyField, idField, moneyField, row, tickField, timeField } from '../ui/fields.js';
import { rowsEditor } from '../ui/rows.js';

/** @import { CombinedPayment, Order } from '../app/types.js' */

/** What the gateway says of a payment. Its id makes the report safe to repeat. */
function gatewayFields() {
  const transaction = idField(t('Transaction'));
  const paidAt = timeField(t('Gateway’s time (optional)'));
  const read = () => ({ transaction_id: transaction.read(), paid_at: paidAt.optional() });
  return { node: row(transaction, paidAt), read };
}

/** @param {Order} order */
export function reportPayment(order) {
  const gateway = gatewayFields();
  const amount = moneyField(t('Amount'), order.currency, { value: amountDue(order), min: 1 });
  const part = tickField(
    t('It is a part of the amount'),
    t('The order waits for the rest. If it closes first, the part becomes a refund.'),
  );
  const takesParts = order.amount !== null && order.state !== 'expired';
  ask({
    title: t('Report a payment for order {id}', { id: order.id }),
    text: t(
      'This records money that you have received. If it is too late, or not what is due, it becomes a refund. This cannot be undone.',
    ),
    fields: [gateway.node, amount.node, takesParts && part.node],
    confirm: t('Report'),
    async act() {
      const body = {
        ...gateway.read(),
        amount: order.amount === null ? amount.optional() : amount.read(),
        part: part.read(),
      };
      try {
        const { state } = await call('POST', at`/v1/orders/${order.id}/pay`, body);
        return t(state === 'paid' ? 'The order is paid.' : 'The part is recorded.');
      } catch (error) {
        if (isProblem(error, 'refund_due')) {
          return t('The payment could not pay the order, and is recorded as a refund.');
        }
        throw error;
      }
    },
  });
}

/**
 * The server would take a slip in the currency as meant, and turn every share into a refund.
 * @param {string} id
 * @param {string | undefined} currency
 */
async function checkCurrency(id, currency) {
  const order = await ifAllowed('orders', () => find(at`/v1/orders/${id}`));
  if (order && order.currency !== currency) {
    throw new Mistake(t('The order {id} is in {currency}. Nothing was recorded.', order));
  }
}

/**
 * @param {CombinedPayment} reply
 * @param {string} transaction
 */
function outcomeOf({ orders }, transaction) {
  const shares = orders.flatMap(({ payments }) =>
    payments.filter((it) => it.transaction_id === transaction),
  );
  const refunds = shares.filter(({ refund }) => refund !== null).length;
  return t('Recorded. Orders that it paid: {paid}. Shares that became refunds: {refunds}.', {
    paid: count(shares.length - refunds),
    refunds: count(refunds),
  });
}

function orderRow() {
  const id = idField(t('Order'));
  return { fields: [id], read: id.optional };
}

export function reportCharge() {
  const gateway = gatewayFields();
  const currency = currencyField(t('Currency'), settings.currency.get());
  const amount = moneyField(t('Amount'), settings.currency.get(), { min: 1 });
  const ids = rowsEditor(t('Orders'), t('Add an order'), [null, null], orderRow);
  currency.input.onchange = () => amount.setCurrency(currency.input.value);
  ask({
    title: t('Report one charge for several orders'),
    text: t(
      'The amount must be what the orders come to. A share that is too late, or in another currency than its order, becomes a refund. This cannot be undone.',
    ),
    fields: [gateway.node, row(amount, currency), ids.node],
    confirm: t('Report'),
    async act() {
      const body = { ...gateway.read(), amount: amount.read(), currency: currency.optional() };
      const orders = [...new Set(ids.rows().flatMap(({ read }) => read() ?? []))];
      if (orders.length === 0) {
        throw new Mistake(t('Name at least one order.'));
      }
      await checkCurrency(orders[0], body.currency);
      const reply = await call('POST', '/v1/payments', { ...body, orders });
      return outcomeOf(reply, body.transaction_id);
    },
  });
}
