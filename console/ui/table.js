// Lists of records. At a phone's width, the style sheet turns each row into a card.
import { t } from '../app/language.js';
import { addressWith, currentRoute } from '../app/route.js';
import { h } from './dom.js';
import { empty } from './parts.js';

/** @import { Content, Page } from '../app/view.js' */

/**
 * @template Row
 * @typedef {[label: string, cell: (row: Row) => Content, kind?: 'number' | 'buttons' | 'wide']} Column
 */

/**
 * @template Row
 * @param {Row[]} rows
 * @param {(row: Row) => string} keyOf
 * @param {Column<Row>[]} columns
 */
export function table(rows, keyOf, columns) {
  const head = columns.map(([label, , kind]) =>
    h('th', { scope: 'col', class: kind }, h('span', {}, label)),
  );
  const cellsOf = (/** @type {Row} */ row) =>
    columns.map(([label, cell, kind]) => h('td', { class: kind, 'data-label': label }, cell(row)));
  return h(
    'div',
    { class: 'scroller' },
    h(
      'table',
      {},
      h('thead', {}, h('tr', {}, head)),
      h(
        'tbody',
        {},
        rows.map((row) => h('tr', { 'data-key': keyOf(row) }, cellsOf(row))),
      ),
    ),
  );
}

/** @param {string | null} next */
function pager(next) {
  const { after } = currentRoute().query;
  return (
    (after || next) &&
    h(
      'nav',
      { class: 'pager', 'aria-label': t('Pages') },
      after && h('a', { class: 'button', href: addressWith({}) }, t('First page')),
      next &&
        h(
          'a',
          { class: 'button', 'data-key': 'next', href: addressWith({ after: next }) },
          t('Next page'),
        ),
    )
  );
}

/**
 * One page of a list, with links to others.
 * @template Row
 * @param {Page<Row>} page
 * @param {(rows: Row[]) => Content} draw
 * @param {Content} none What stands in place of an empty list.
 */
export function paged({ items, next }, draw, none) {
  const unfinished = empty('search', t('Nothing so far'), t('The next page searches further.'));
  return [items.length > 0 ? draw(items) : next ? unfinished : none, pager(next)];
}

/** A card without a title, for a screen that is one list. @param {Content} content */
export const sheet = (content) => h('section', { class: 'card' }, content);
