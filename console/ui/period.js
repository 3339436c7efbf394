// A list's filter by time, which is the `from` and `to` of its address.
import { localTime } from '../app/format.js';
import { t } from '../app/language.js';
import { addressWith, currentRoute } from '../app/route.js';
import { h } from './dom.js';
import { TIME_BOX } from './fields.js';

/**
 * @param {string} label
 * @param {string} name
 */
function bound(label, name) {
  const date = new Date(currentRoute().query[name] ?? NaN);
  const value = Number.isNaN(date.getTime()) ? '' : localTime(date);
  return h('label', {}, h('span', {}, label), h('input', { ...TIME_BOX, name, value }));
}

/** @param {SubmitEvent & { target: HTMLFormElement }} event */
function apply(event) {
  event.preventDefault();
  const [from, to] = [event.target.from, event.target.to].map(({ value }) =>
    value ? new Date(value).toISOString() : null,
  );
  location.hash = addressWith({ from, to });
}

/**
 * @param {string} label Which of a record's times it goes by.
 * @param {import('../app/view.js').Content} [more] Another filter, to stand beside it.
 */
export function periodFilter(label, more) {
  const { from, to } = currentRoute().query;
  const cleared = addressWith({ from: null, to: null });
  return h(
    'form',
    { class: 'period', role: 'group', 'aria-label': label, 'data-key': 'period', onsubmit: apply },
    bound(t('From'), 'from'),
    bound(t('Before'), 'to'),
    h('button', {}, t('Filter')),
    (from || to) && h('a', { class: 'button', href: cleared }, t('Any time')),
    more,
  );
}
