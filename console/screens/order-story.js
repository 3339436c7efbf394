// What became of an order and its money, in words that can be passed on to its buyer.
import { dateTime, duration, money } from '../app/format.js';
import { t } from '../app/language.js';
import { h } from '../ui/dom.js';
import { aside, code, notice, time } from '../ui/parts.js';
import { ORDER_STATES, REFUND_STATES } from '../ui/states.js';
import { refundReason, refundRemarks, standingOf } from './refunds.js';

/** @import { Phrase } from '../app/language.js' */
/** @import { Order, Payment, Refund } from '../app/types.js' */
/** @import { Content } from '../app/view.js' */
/** @typedef {{ at: string, tone: import('../ui/states.js').Tone, title: string, detail?: Content }} Moment */

/** @type {Record<string, Phrase>} */
const CAUSES = {
  turn_came: 'Its turn in the queue came.',
  late_payment: 'The payment was late, but the stock could be taken again.',
  deadline: 'The deadline passed without a payment.',
  grace_ended: 'The grace period ended without a payment.',
  cancelled: 'The shop asked to cancel it.',
  sold_out: 'The sale sold out before its turn came.',
  sale_ended: 'The sale ended before its turn came.',
  payment_failed: 'The payment failed at the provider.',
};

/** @type {Record<ReturnType<typeof standingOf>, Phrase>} */
const FATES = {
  due: 'The money is still owed: return it, then mark the refund as returned.',
  processing: 'The refund goes through the payment provider, which has not confirmed it yet.',
  stalled: 'The refund has stalled at the payment provider, so the buyer is still owed the money.',
  succeeded: 'The money was recorded as returned on {time}.',
  failed: 'The refund failed, so the buyer is still owed the money.',
  written_off: 'The refund was written off on {time}, so the buyer gets nothing from it.',
};

/** @type {Partial<Record<Refund['state'], Phrase>>} */
const ENDINGS = {
  succeeded: 'Refund of {amount} returned',
  failed: 'Refund of {amount} failed',
  written_off: 'Refund of {amount} written off',
};

/** @type {Partial<Record<Payment['state'], Phrase>>} */
const UNPAID_TRADES = {
  open: 'Payment code issued',
  closing: 'Payment code issued, now being withdrawn',
  closed: 'Payment code issued, later withdrawn',
};

/**
 * @param {Order['history'][number]} step
 * @returns {Phrase}
 */
function titleOf({ state, cause }) {
  if (state === 'closing' && cause === 'cancelled') {
    return 'Cancellation requested';
  }
  return state === 'pending' && cause === 'placed' ? 'Order placed' : ORDER_STATES[state][0];
}

/**
 * @param {Order} order
 * @returns {Moment[]}
 */
const steps = ({ history }) =>
  history.map((step) => {
    const { at, state, cause, reason } = step;
    const detail = reason ? t('Reason: {reason}', { reason }) : cause in CAUSES && t(CAUSES[cause]);
    return { at, tone: ORDER_STATES[state][1], title: t(titleOf(step)), detail };
  });

/**
 * @param {Order} order
 * @returns {Moment[]}
 */
const payments = (order) =>
  order.payments.map(({ id, at, state, amount, provider, transaction_id }) => {
    const unpaid = UNPAID_TRADES[state];
    return {
      at: at ?? order.created_at,
      tone: unpaid ? 'quiet' : 'good',
      title: t(unpaid ?? 'Payment of {amount} received', { amount: money(amount, order.currency) }),
      detail: [provider && `${provider} · `, code(transaction_id ?? id)],
    };
  });

/**
 * @param {Refund} refund
 * @returns {Moment[]}
 */
function refundMoments(refund) {
  const values = { amount: money(refund.amount, refund.currency) };
  const title = t('Refund of {amount} recorded', values);
  /** @type {Moment[]} */
  const moments = [{ at: refund.created_at, tone: 'warn', title, detail: refundReason(refund) }];
  const ending = ENDINGS[refund.state];
  if (ending && refund.resolved_at) {
    moments.push({
      at: refund.resolved_at,
      tone: REFUND_STATES[refund.state][1],
      title: t(ending, values),
      detail: refundRemarks(refund),
    });
  }
  return moments;
}

/** @param {Order} order */
export function timeline(order) {
  // The sort is stable, so within one millisecond a cause stays ahead of its effect.
  const [paid, unpaid] = [true, false].map((is) =>
    steps(order).filter((it) => (it.tone === 'good') === is),
  );
  const moments = [...unpaid, ...payments(order), ...paid, ...order.refunds.flatMap(refundMoments)];
  moments.sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
  return h(
    'ol',
    { class: 'timeline' },
    moments.map(({ at, tone, title, detail }) =>
      h(
        'li',
        {},
        h('i', { class: `dot ${tone}` }),
        h('div', {}, h('strong', {}, title), aside(detail)),
        time(at),
      ),
    ),
  );
}

/**
 * Why money has to go back.
 * @param {Order} order
 * @param {Refund} refund
 */
function whyRefunded(order, refund) {
  const amount = money(refund.amount, refund.currency);
  if (refund.reason === 'requested') {
    return t('The shop asked to refund {amount}.', { amount });
  }
  if (refund.reason === 'amount_mismatch') {
    return t('The buyer paid {amount}, but the order is for {due}.', {
      amount,
      due: money(order.amount, order.currency),
    });
  }
  if (refund.reason === 'second_payment') {
    return t('A second payment of {amount} arrived for an order that was already paid.', {
      amount,
    });
  }
  const before = order.history.findLast(({ at }) => at <= refund.created_at) ?? order.history[0];
  if (before.state !== 'expired' && before.state !== 'cancelled') {
    return t('A payment of {amount} arrived while the order held no stock.', { amount });
  }
  const gap = duration(Date.parse(refund.created_at) - Date.parse(before.at));
  return before.state === 'expired'
    ? t('A payment of {amount} arrived {gap} after the order expired.', { amount, gap })
    : t('A payment of {amount} arrived {gap} after the order was cancelled.', { amount, gap });
}

/**
 * @param {Order} order
 * @param {Refund} refund
 */
const refundNotice = (order, refund) =>
  notice(
    refund.needs_attention ? 'warn' : 'busy',
    h('strong', {}, whyRefunded(order, refund)),
    ' ',
    t(FATES[standingOf(refund)], { time: dateTime(refund.resolved_at ?? refund.created_at) }),
  );

/** A shop that cancelled for fraud must not ship unawares. @param {Order} order */
function overruledNotice({ state, history }) {
  const { cause, reason } = history.findLast((step) => step.cause === 'cancelled') ?? {};
  return (
    state === 'paid' &&
    cause &&
    notice(
      'warn',
      h(
        'strong',
        {},
        t('The shop asked to cancel this order, but it was paid before that took effect.'),
      ),
      reason && [' ', t('Reason: {reason}', { reason })],
    )
  );
}

/** The answer to "I paid, and my order is cancelled" and to "Where is my refund?".
 * @param {Order} order */
export function verdict(order) {
  const told = order.refunds.filter((it) => it.reason !== 'requested' || it.needs_attention);
  if (told.length > 0 || order.state === 'paid') {
    return [overruledNotice(order), told.map((refund) => refundNotice(order, refund))];
  }
  if (order.state === 'closing') {
    return notice(
      'busy',
      t('The order still has its stock. A payment that arrives now still counts.'),
    );
  }
  return (
    (order.state === 'expired' || order.state === 'cancelled') &&
    notice(
      'busy',
      h('strong', {}, t('No payment has been reported for this order.')),
      ' ',
      t(
        'If the buyer was charged, search for the transaction number on their receipt: it may belong to another order.',
      ),
    )
  );
}
