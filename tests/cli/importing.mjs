// Tables of small files, each imported into a server of its own.
import assert from 'node:assert/strict';

import { USAGE, session } from './support.mjs';

export const T = '2033-01-05T10:00Z';

/** In a short file, ` / ` ends a row, `→` is a tab, and a `T` by itself is a time. */
export const expand = (content) =>
  content
    .replaceAll(' / ', '\n')
    .replaceAll('→', '\t')
    .replace(/(?<=[,\t])T(?=[,\t\n]|$)/g, T);

const pairs = (list, key, value) => list.map((each) => `${each[key]}=${each[value]}`);

function describeOrder({ id, state, items, charges, amount, currency }) {
  assert.notEqual(state, 'paid');
  const words = [pairs(items, 'sku', 'quantity'), pairs(charges, 'name', 'amount'), amount ?? []];
  return [id, ...words, currency === 'CNY' ? [] : currency].flat().join(' ');
}

const describeStock = ({ sku, on_hand: onHand, price, currency, name }) =>
  [`${sku}=${onHand ?? 'untracked'}`, price ?? [], currency ?? [], name ?? []].flat().join(' ');

const KINDS = {
  orders: {
    command: 'orders import --expires-in 30m --timezone +08:00',
    describe: describeOrder,
    usualStock: { tea: { on_hand: 100 }, cup: { on_hand: 100 } },
  },
  stock: { command: 'stock import', describe: describeStock, usualStock: {} },
};

/**
 * Each case is `[content, flags, expected, said]`. What is expected is the records that the import
 * makes, such as `A tea=1 700` or `tea=5 1990`; or the question that it asks, with none made.
 * `stock` has the SKUs that are there beforehand, if not the usual ones.
 */
export function imports(kind, name, cases, stock) {
  const { command, describe, usualStock } = KINDS[kind];
  const config = cases.map((_, n) => `[namespace case${n}]`).join('\n');

  session(name, { config }, async (anyShell, anyLapse) => {
    for (const [n, [content, flags, expected, said = /^/]] of cases.entries()) {
      const shell = anyShell.with({ LAPSE_NAMESPACE: `case${n}` });
      const lapse = anyLapse.inNamespace(`case${n}`);
      const asks = expected instanceof RegExp;
      for (const [sku, fields] of Object.entries(stock ?? usualStock)) {
        await lapse.put(`/v1/stock/${sku}`, fields).gives(201);
      }
      const before = (await lapse.list(kind)).map(describe).sort();

      const file = shell.file(expand(content));
      const { stderr } = await shell.exits(asks ? USAGE : 0, command, file, ...flags);
      const made = (await lapse.list(kind)).map(describe).sort();
      assert.deepEqual(made, asks ? before : expected, `${content}\n${stderr}`);
      assert.match(stderr, asks ? expected : said);
    }
  });
}
