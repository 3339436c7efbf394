import assert from 'node:assert/strict';
import { after, before, describe, it } from 'node:test';

import { snapshot } from '../e2e/support/audit.mjs';
import { line } from '../e2e/support/client.mjs';
import { Server, runLapse, serve } from '../e2e/support/server.mjs';
import {
  backUp,
  fails,
  parseBackup,
  readSample,
  restore,
  succeeds,
} from '../e2e/support/stores.mjs';
import { makeEvents } from '../e2e/support/subscriptions.mjs';
import { URL_PASSWORD } from '../services/support/service.mjs';
import { DATABASES, forTest, freshPrefix, freshStore } from './support/databases.mjs';
import { assertNoPassword } from './support/nodes.mjs';
import { Tap } from './support/tap.mjs';

const OTHER = '[namespace other]\n';

const migrate = (lapse, from, to, ...more) =>
  lapse.run(['migrate', '--from', from, '--to', to, ...more]);

const dump = async (lapse, store) =>
  (await succeeds(lapse.run(['backup', '-', '--store', store]))).stdout;

/** A stopped server whose folder `store` has more records than one commit of a migration takes. */
async function stoppedShop(test) {
  const lapse = await serve(test, { config: OTHER });
  await lapse.inNamespace('other').addStock('cups', 3);
  await lapse.addStock('tea', 5000);
  await makeEvents(lapse, 'o', 5000, { items: [line('tea')] });
  await lapse.stop();
  return lapse;
}

describe('lapse migrate', { concurrency: 2 }, () => {
  const databases = {};
  before(async () => {
    const starts = Object.entries(DATABASES).map(
      async ([name, start]) => (databases[name] = await start()),
    );
    await Promise.allSettled(starts);
    await Promise.all(starts);
  });
  after(() => Promise.all(Object.values(databases).map((database) => database.stop())));

  /** Into every kind of store and out of it again. Gives what then is in a folder. */
  async function roundTrip(lapse) {
    const stores = ['store', ...Object.values(databases).map((each) => freshStore(each)), 'back'];
    for (const [index, to] of stores.slice(1).entries()) {
      const { stdout, stderr } = await succeeds(migrate(lapse, stores[index], to));
      assert.match(stderr, /default: copied (\d+) records[^]*default: read back \1 records/);
      assert.match(stdout, /default: \d+ records, 0 differences/);
      assertNoPassword(stdout + stderr);
    }
    return dump(lapse, 'back');
  }

  it('carries every kind of record through every store, byte for byte', async (test) => {
    const [lapse, sample] = [new Server(test), readSample('format-1.backup')];
    await succeeds(restore(lapse, sample));
    const restored = (await succeeds(backUp(lapse, '-'))).stdout;
    assert.equal(await roundTrip(lapse), restored);
  });

  it('carries many records, in several namespaces', async (test) => {
    const lapse = await stoppedShop(test);
    const original = await dump(lapse, 'store');
    assert.ok((await roundTrip(lapse)) === original);
  });

  it('leaves a target that no server takes if it is cut short, and can be run again', async (test) => {
    const [lapse, prefix] = [await stoppedShop(test), freshPrefix()];
    const tap = await forTest(test, new Tap().start(databases.Redis));
    const store = freshStore(databases.Redis, { prefix, lease: '5s' });
    const holding = tap.holdCommit({ skip: 3 }); // After two marks, and the first rows.
    const migrating = migrate(lapse, 'store', freshStore(tap, { prefix, lease: '5s' }));
    await holding;
    tap.cutAll();
    await fails(migrating, /the store redis:/);
    assert.match(await lapse.failToStart({ store }), /migration into the store has not finished/);
    await fails(migrate(lapse, store, 'onward'), /has not finished/);

    await (await lapse.start()).cancel('o-1').gives(200);
    const other = await snapshot(lapse.inNamespace('other'));
    await lapse.stop();
    await succeeds(migrate(lapse, 'store', store));
    assert.match((await succeeds(migrate(lapse, 'store', store))).stderr, /had copied/);
    await lapse.start({ store });
    await lapse.assertStock('tea', { held: 4999 });
    assert.deepEqual(await snapshot(lapse.inNamespace('other')), other);
  });

  it('notices a target that does not keep what it is given', async (test) => {
    const [lapse, prefix] = [new Server(test), freshPrefix()];
    const store = freshStore(databases.PostgreSQL, { prefix });
    await (await lapse.start({ store })).stop();
    await databases.PostgreSQL.sql(`
      CREATE FUNCTION pad() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN NEW.v = NEW.v || NEW.k; RETURN NEW; END';
      CREATE TRIGGER pad BEFORE INSERT ON ${prefix}rows FOR EACH ROW EXECUTE FUNCTION pad()`);
    await succeeds(restore(lapse, readSample('format-1.backup')));
    await fails(migrate(lapse, 'store', store), /does not hold what the source has/);
    assert.match(await lapse.failToStart({ store }), /has not finished/);
  });

  it('notices a source that is still in use', async (test) => {
    const store = freshStore(databases.MariaDB);
    const lapse = await serve(test, { store });
    const tap = await forTest(test, new Tap().start(databases.PostgreSQL));
    await lapse.addStock('tea', 1);
    const holding = tap.holdCommit({ skip: 1 }); // Its one page of rows has been read.
    const migrating = migrate(lapse, store, freshStore(tap));
    const sendOn = await holding;
    await lapse.addStock('cups', 1);
    sendOn();
    await fails(migrating, /the source changed meanwhile/);
  });

  it('moves one namespace to a database of its own, and replaces nothing', async (test) => {
    const lapse = await serve(test, { config: OTHER });
    const store = freshStore(databases.MariaDB);
    await lapse.addStock('tea', 1);
    await lapse.inNamespace('other').addStock('cups', 3);
    await fails(migrate(lapse, 'store', store), /in use/);
    await lapse.stop();
    await fails(migrate(lapse, 'store', store, '--namespace', 'none'), /no namespace of that name/);
    const env = { LAPSE_MIGRATE_FROM: 'store', LAPSE_MIGRATE_TO: store };
    await succeeds(lapse.run(['migrate', '--namespace=other'], { env }));

    await lapse.start({ config: `${OTHER}store = ${store}\n` });
    await lapse
      .inNamespace('other')
      .order('a', [line('cups')])
      .gives(201);
    await lapse.stop();
    await fails(migrate(lapse, 'store', store), /has records in namespace other already/);
    await succeeds(migrate(lapse, store, 'back'));
    assert.deepEqual(
      parseBackup(await dump(lapse, 'back')).map(({ name }) => name),
      ['other'],
    );
  });

  it('refuses bad flags, and quotes no URL', async () => {
    const url = `postgres://shop:${URL_PASSWORD}@db.invalid/shop`;
    for (const [args, cause] of [
      [['--from', 'a'], /--to is required/],
      [['--from', 'a', '--to'], /--to needs a value/],
      [['--from', 'a', url], /argument 3 is not/],
      [['--from', url, '--to', url], /the same store/],
      [['--from', 'a', '--to', `${url}?prefix=A`], /--to has a bad option/],
    ]) {
      assertNoPassword((await fails(runLapse('migrate', ...args), cause, 2)).stderr);
    }
  });
});
