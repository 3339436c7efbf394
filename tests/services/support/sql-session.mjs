// The shop's own transactions, whose locks lapse meets.
import { until } from '../../e2e/support/helpers.mjs';

/** Runs `text` in a transaction that stays open. `commit()` also ends MySQL's LOCK TABLES. */
export async function begin(test, database, text) {
  const session = database.session(test);
  await session.sql(`BEGIN; ${text}`);
  return { ...session, commit: () => session.sql('COMMIT; BEGIN; COMMIT') };
}

/** Waits until this many transactions wait for a row. */
export const awaitLockWaits = (dialect, database, count) =>
  until(`${count} wait for a lock`, async () => {
    const [row] = await database.sql(dialect.lockWaits);
    return Number(row.at(-1)) === count;
  });
