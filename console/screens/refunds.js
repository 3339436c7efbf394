// Money that is owed to buyers, and the record of its return.
import { at, call, list } from '../app/api.js';
import { money } from '../app/format.js';
import { t } from '../app/language.js';
import { may } from '../app/session.js';
import { ask } from '../ui/dialog.js';
import { textField } from '../ui/fields.js';
import {
  aside,
  button,
  code,
  empty,
  facts,
  heading,
  linkTo,
  tabs,
  time,
  toolbar,
} from '../ui/parts.js';
import { REFUND_STATES, badge, choicesOf } from '../ui/states.js';
import { paged, sheet, table } from '../ui/table.js';

/** @import { Refund } from '../app/types.js' */

/** @type {Record<Refund['reason'], import('../app/language.js').Phrase>} */
const REASONS = {
  requested: 'Asked for by the shop',
  late: 'Paid too late',
  amount_mismatch: 'Wrong amount paid',
  second_payment: 'Paid twice',
  unknown_trade: 'Paid for no known order',
};

/** @param {Refund} refund */
export const refundReason = (refund) => t(REASONS[refund.reason]);

/** @param {import('../app/pulse.js').Pulse} pulse */
export const refundsWaiting = (pulse) => pulse.total('refunds_due') + pulse.total('refunds_failed');

/**
 * @param {Refund} refund
 * @param {'succeeded' | 'failed'} outcome
 */
function resolve(refund, outcome) {
  const note = textField(t('Note (optional)'));
  const values = { amount: money(refund.amount, refund.currency) };
  const succeeded = outcome === 'succeeded';
  ask({
    title: t(
      succeeded ? 'Has {amount} gone back to the buyer?' : 'Did the refund of {amount} fail?',
      values,
    ),
    text: succeeded
      ? t('This moves no money: it records that you have returned it. This cannot be undone.')
      : t('It can still be marked as returned later.'),
    fields: [
      facts([
        [t('Order'), code(refund.order)],
        [t('Transaction'), code(refund.transaction_id)],
        [t('Refund'), code(refund.id)],
      ]),
      note.node,
    ],
    confirm: t(succeeded ? 'Mark as returned' : 'Mark as failed'),
    danger: succeeded,
    async act() {
      await call('POST', at`/v1/refunds/${refund.id}/resolve`, { outcome, note: note.optional() });
      return t(succeeded ? 'The refund is marked as returned.' : 'The refund is marked as failed.');
    },
  });
}

/** @param {Refund} refund */
const actions = (refund) => [
  ['due', 'failed'].includes(refund.state) &&
    button(t('Mark as returned'), () => resolve(refund, 'succeeded'), 'small'),
  refund.state === 'due' && button(t('Mark as failed'), () => resolve(refund, 'failed'), 'small'),
];

/** @param {Refund[]} refunds */
export const refundsTable = (refunds) =>
  table(refunds, (refund) => refund.id, [
    [
      t('Order'),
      (it) => [
        linkTo('orders', it.order),
        aside([it.provider && `${it.provider} · `, code(it.transaction_id)]),
      ],
    ],
    [t('Amount'), (it) => money(it.amount, it.currency), 'number'],
    [t('Reason'), (it) => [refundReason(it), aside(time(it.created_at))]],
    [t('State'), (it) => [badge(REFUND_STATES, it.state), aside(it.note ?? it.error)]],
    [t('Actions'), (it) => may('admin') && actions(it), 'buttons'],
  ]);

/** @type {import('../app/sections.js').Opener} */
export function refundsScreen({ query }, pulse) {
  // It opens on whichever list has work in it, and stays there.
  let { state } = query;
  return {
    title: () => t('Refunds'),
    load() {
      state ??= ['due', 'failed'].find((it) => pulse.total(`refunds_${it}`) > 0) ?? 'all';
      return list('/v1/refunds', { state: state === 'all' ? null : state, after: query.after });
    },
    draw: (page) => [
      heading(t('Refunds'), {
        text: t(
          'A payment provider returns its own payments. Any other refund waits here for a person.',
        ),
      }),
      toolbar(tabs(t('State'), 'state', [['all', t('All')], ...choicesOf(REFUND_STATES)], state)),
      sheet(paged(page, refundsTable, empty('check', t('No refunds here')))),
    ],
  };
}
