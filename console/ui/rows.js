// A list in a form, to which rows of fields can be added, and from which they can be removed.
import { t } from '../app/language.js';
import { h } from './dom.js';
import { button } from './parts.js';

/**
 * A change to the list is an `input` event, as typing in it is.
 * @template Value
 * @template {{ fields: { node: Node }[], isFixed?: boolean }} Row
 * @param {string} legend
 * @param {string} addLabel
 * @param {(Value | null)[]} values
 * @param {(value: Value | null) => Row} make Gets null for an empty row.
 */
export function rowsEditor(legend, addLabel, values, make) {
  /** @type {Set<Row>} */
  const rows = new Set();
  const announce = () => node.dispatchEvent(new Event('input', { bubbles: true }));

  /** @param {Value | null} value */
  function newRow(value) {
    const row = make(value);
    const remove = button(t('Remove'), () => {
      rows.delete(row);
      line.remove();
      add.focus();
      announce();
    });
    const cells = row.fields.map((field) => field.node);
    const line = h('div', { class: 'item', 'data-fields': cells.length }, cells, remove);
    remove.disabled = row.isFixed ?? false;
    rows.add(row);
    return line;
  }

  const add = button(addLabel, () => {
    const line = newRow(null);
    add.before(line);
    line.querySelector('input')?.focus();
    announce();
  });
  const node = h('fieldset', {}, h('legend', {}, legend), values.map(newRow), add);
  return { node, rows: () => [...rows] };
}
