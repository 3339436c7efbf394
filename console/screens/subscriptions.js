// How events are reaching the shop, and those that did not.
import { at, call, list } from '../app/api.js';
import { NOTHING, count } from '../app/format.js';
import { t } from '../app/language.js';
import { may } from '../app/session.js';
import { ask, show } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import {
  aside,
  button,
  card,
  code,
  empty,
  facts,
  heading,
  json,
  linkTo,
  notice,
  padded,
  tiles,
  time,
} from '../ui/parts.js';
import { SUBSCRIPTION_STATES, badge } from '../ui/states.js';
import { paged, sheet, table } from '../ui/table.js';

/** @import { DeadLetter, Subscription } from '../app/types.js' */
/** @import { Page } from '../app/view.js' */

/** @param {import('../app/pulse.js').Pulse} pulse */
export function subscriptionsAiling(pulse) {
  const ailing = ['failing', 'dead_letters'].flatMap((metric) => pulse.subscriptionsWith(metric));
  return new Set(ailing.map(({ name }) => name)).size;
}

/** @param {Subscription} subscription */
const status = ({ paused, failing }) =>
  badge(SUBSCRIPTION_STATES, paused ? 'paused' : failing ? 'failing' : 'active');

/** @param {Subscription[]} subscriptions */
const subscriptionsTable = (subscriptions) =>
  table(subscriptions, (it) => it.name, [
    [t('Subscription'), (it) => [linkTo('subscriptions', it.name), aside(it.target)]],
    [t('State'), status],
    [t('Lag'), (it) => count(it.lag), 'number'],
    [t('Delivered'), (it) => count(it.delivered), 'number'],
    [
      t('Dead letters'),
      (it) => h('span', { class: it.dead > 0 && 'soon' }, count(it.dead)),
      'number',
    ],
    [
      t('Last error'),
      (it) => (it.last_error_at ? [it.last_error, aside(time(it.last_error_at))] : NOTHING),
      'wide',
    ],
  ]);

/** @type {import('../app/sections.js').Opener} */
export const subscriptionsScreen = ({ query: { after } }) => ({
  title: () => t('Subscriptions'),
  load: () => list('/v1/subscriptions', { after }),
  draw: (page) => [
    heading(t('Subscriptions'), {
      text: t('Lag is the number of events that a subscription has yet to get through.'),
    }),
    sheet(
      paged(
        page,
        subscriptionsTable,
        empty(
          'send',
          t('No subscriptions yet'),
          t('They carry events to your shop. Declare one in the configuration file:'),
          code('[subscription shop]'),
        ),
      ),
    ),
  ],
});

/**
 * @param {string} name
 * @param {number} [sequence] Without it, every dead letter.
 */
const replay = (name, sequence) =>
  ask({
    title: sequence
      ? t('Replay event {n}?', { n: String(sequence) })
      : t('Replay every dead letter of {name}?', { name }),
    text: t('They are delivered again with the same IDs, possibly after newer events.'),
    confirm: t('Replay'),
    act: () =>
      call('POST', at`/v1/subscriptions/${name}/replay`, { sequence }).then(() =>
        t('The replay has started.'),
      ),
  });

/** @param {Subscription} subscription */
const togglePause = ({ name, paused }) =>
  ask({
    title: t(paused ? 'Resume {name}?' : 'Pause {name}?', { name }),
    text: t('While it is paused, events wait in the log. None is lost.'),
    confirm: t(paused ? 'Resume' : 'Pause'),
    async act() {
      await call('POST', at`/v1/subscriptions/${name}/${paused ? 'resume' : 'pause'}`);
      return t(paused ? 'Deliveries have resumed.' : 'Deliveries are paused.');
    },
  });

/** @param {string} name */
const deadLettersTable = (name) => (/** @type {DeadLetter[]} */ letters) =>
  table(letters, (it) => String(it.sequence), [
    [t('Event'), ({ event }) => [code(event.subject), aside(`${event.type} · #${event.sequence}`)]],
    [t('Attempts'), (it) => count(it.attempts), 'number'],
    [t('Last error'), (it) => [it.error, aside(time(it.dead_at))], 'wide'],
    [
      t('Actions'),
      (it) => [
        button(t('Data'), () => show(`#${it.sequence}`, json(it.event)), 'small'),
        may('admin') && button(t('Replay'), () => replay(name, it.sequence), 'small'),
      ],
      'buttons',
    ],
  ]);

/** @param {Subscription} subscription */
const details = ({ target, types, topics, max_attempts }) =>
  facts([
    [t('Target'), code(target)],
    [t('Event types'), types.length > 0 ? code(types.join(', ')) : t('All')],
    [t('Topics'), topics.length > 0 ? code(topics.join(', ')) : t('All')],
    [t('Attempts'), count(max_attempts)],
  ]);

/** @type {import('../app/sections.js').Opener} */
export const subscriptionScreen = ({ id, query: { after } }) => ({
  title: () => id,
  load: async () => [
    await call('GET', at`/v1/subscriptions/${id}`),
    await list(at`/v1/subscriptions/${id}/dead`, { after }),
  ],
  draw: (/** @type {[Subscription, Page<DeadLetter>]} */ [it, letters]) => [
    heading(code(id), {
      back: ['#/subscriptions', t('Subscriptions')],
      status: status(it),
      actions: may('admin') && [
        button(t(it.paused ? 'Resume' : 'Pause'), () => togglePause(it)),
        it.dead > 0 && button(t('Replay all'), () => replay(id), 'primary'),
      ],
    }),
    it.last_error &&
      notice(
        it.failing ? 'bad' : 'quiet',
        it.last_error,
        aside([t('Last error'), ' · ', time(it.last_error_at)]),
      ),
    tiles([
      [t('Lag'), it.lag],
      [t('In flight'), it.in_flight],
      [t('Delivered'), it.delivered],
      [t('Dead letters'), it.dead],
    ]),
    card(
      t('Dead letters'),
      paged(
        letters,
        deadLettersTable(id),
        empty('check', t('No dead letters'), t('An event that runs out of attempts is kept here.')),
      ),
    ),
    card(t('Details'), padded(details(it))),
  ],
});
