// What lapse reads from the shop's own database: its watches and its outboxes.
import { at, call } from '../app/api.js';
import { NOTHING, count, duration, millisecondsOf } from '../app/format.js';
import { t } from '../app/language.js';
import { may, mayUse } from '../app/session.js';
import { ask } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { aside, button, card, code, empty, heading, time } from '../ui/parts.js';
import { SOURCE_STATES, badge } from '../ui/states.js';
import { sheet, table } from '../ui/table.js';

/** @import { Outbox, Watch } from '../app/types.js' */

/** @param {import('../app/pulse.js').Pulse} pulse */
export const sourcesAiling = ({ watches, outboxes }) =>
  [...watches, ...outboxes].filter(({ state }) => state === 'failing' || state === 'stopped')
    .length;

/** @param {Watch | Outbox} source */
const nameAndHost = ({ name, state, host }) => [
  code(name),
  aside(t(state === 'stopped' ? 'Last on {host}' : 'On {host}', { host })),
];

/** @param {Watch | Outbox} source */
const status = (source) => [
  badge(SOURCE_STATES, source.state),
  source.state === 'stopped' && 'paused' in source && source.paused && aside(t('Paused')),
];

/** @param {Watch | Outbox} source */
const lastError = ({ last_error, last_error_at }) =>
  last_error === null ? NOTHING : [last_error, aside(time(last_error_at))];

/** @param {Watch} watch */
function lastPass({ last_pass_at, last_pass_rows, last_pass_took, backlog }) {
  const values = { n: count(last_pass_rows), took: duration(millisecondsOf(last_pass_took)) };
  if (last_pass_at === null) {
    return t('None yet');
  }
  return [
    time(last_pass_at),
    aside(t(last_pass_rows === 1 ? '1 row in {took}' : '{n} rows in {took}', values)),
    backlog && aside(h('span', { class: 'soon' }, t('Backlog of overdue rows'))),
  ];
}

/** @param {Watch} watch */
const togglePause = ({ name, paused }) =>
  ask({
    title: t(paused ? 'Resume {name}?' : 'Pause {name}?', { name }),
    text: t(
      paused
        ? 'Rows that fell due meanwhile, and still match the query, will fire at the watch’s rate.'
        : 'No row fires while it is paused. Those that have fired are still delivered.',
    ),
    confirm: t(paused ? 'Resume' : 'Pause'),
    async act() {
      await call('POST', at`/v1/watches/${name}/${paused ? 'resume' : 'pause'}`);
      return t(paused ? 'The watch is no longer paused.' : 'The watch is paused.');
    },
  });

/** @returns {import('../ui/table.js').Column<Watch>} */
const actions = () => [
  t('Actions'),
  (it) => button(t(it.paused ? 'Resume' : 'Pause'), () => togglePause(it), 'small'),
  'buttons',
];

/** @param {Watch[]} watches */
const watchesTable = (watches) =>
  table(watches, (it) => it.name, [
    [t('Watch'), nameAndHost],
    [t('State'), status],
    [t('Last pass'), lastPass],
    [t('Fired'), (it) => count(it.fired), 'number'],
    [t('Cancelled'), (it) => count(it.cancelled), 'number'],
    [t('Last error'), lastError, 'wide'],
    ...(may('admin') ? [actions()] : []),
  ]);

/** @param {Outbox[]} outboxes */
const outboxesTable = (outboxes) =>
  table(outboxes, (it) => it.name, [
    [t('Outbox'), nameAndHost],
    [t('State'), status],
    [t('Calls made'), (it) => count(it.made), 'number'],
    [t('Calls refused'), (it) => count(it.refused), 'number'],
    [t('Last error'), lastError, 'wide'],
  ]);

const noWatches = () =>
  empty(
    'eye',
    t('No watches yet'),
    t('A watch can close unpaid orders in your own table. Declare one in the configuration file:'),
    code('[watch close-unpaid]'),
    t('Then see what it would do, before it runs:'),
    code('lapse watch try close-unpaid --config lapse.ini'),
  );

const noOutboxes = () =>
  empty(
    'send',
    t('No outboxes yet'),
    t('An outbox makes the calls that your shop writes to a table, in its own transactions:'),
    code('[outbox shop]'),
  );

/** @type {import('../app/sections.js').Opener} */
export const watchesScreen = (_, pulse) => ({
  title: () => t('Watches'),
  load: async () => null,
  draw: () => [
    heading(t('Watches'), {
      text: t(
        'A row of a watch’s query fires when it is due. It counts as cancelled if it was read ahead, and had left the result by then.',
      ),
    }),
    mayUse('watches') &&
      sheet(pulse.watches.length > 0 ? watchesTable(pulse.watches) : noWatches()),
    mayUse('outboxes') &&
      card(t('Outboxes'), pulse.outboxes.length > 0 ? outboxesTable(pulse.outboxes) : noOutboxes()),
  ],
});
