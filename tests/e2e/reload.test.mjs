import assert from 'node:assert/strict';
import { rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import { inParallel, until } from './support/helpers.mjs';
import { suite } from './support/scenario.mjs';
import { serve } from './support/server.mjs';
import { Connection } from './support/wire.mjs';

const secret = (name) => `${name}-secret-for-the-tests`;

const key = (name, role = 'admin', namespaces = '*') =>
  `[key ${name}]\nsecret = ${secret(name)}\nrole = ${role}\nnamespaces = ${namespaces}\n`;

const holder = (lapse, name) => lapse.withKey(secret(name));

const fileOf = (lapse) => join(lapse.folder, 'lapse.ini');

/** Writes the file, if there is a text, and sends SIGHUP. Gives what was logged, once it is over. */
async function reload(lapse, config) {
  const start = lapse.log.length;
  if (config !== undefined) {
    writeFileSync(fileOf(lapse), config);
  }
  process.kill(lapse.pid, 'SIGHUP');
  await until('the reload is over', () => /reloaded.*\n/.test(lapse.log.slice(start)));
  return lapse.log.slice(start);
}

suite('keys on SIGHUP', () => {
  it('one is added, changed and removed, on a connection that stays open', async (test) => {
    const lapse = await serve(test, { config: key('old') });
    const wire = await Connection.open(lapse);
    const order = async (name) =>
      (await wire.call('POST', '/v1/orders', {}, { Authorization: `Bearer ${secret(name)}` }))
        .status;
    const statuses = async () => [await order('old'), await order('new')];

    assert.deepEqual(await statuses(), [201, 401]);
    await reload(lapse, key('old') + key('new'));
    assert.deepEqual(await statuses(), [201, 201]);
    await reload(lapse, key('old', 'read') + key('new'));
    assert.deepEqual(await statuses(), [403, 201]);
    await reload(lapse, key('new'));
    assert.deepEqual(await statuses(), [401, 201]);
    assert.doesNotMatch(lapse.log, /secret-for|restart/);
    wire.close();
  });

  it('no request is dropped while they rotate under load', async (test) => {
    const lapse = await serve(test, { config: key('k0') });
    const using = [0, 0, 0, 0];
    let newest = 0;
    let placed = 0;
    const buyers = inParallel(using.length, async (buyer) => {
      while (newest >= 0) {
        using[buyer] = newest;
        await holder(lapse, `k${newest}`).order().gives(201);
        placed++;
      }
    });
    const rotate = async () => {
      for (let next = 1; next <= 10; next++) {
        await reload(lapse, key(`k${next - 1}`) + key(`k${next}`));
        newest = next;
        await until('all have the new key', () => using.every((each) => each === next));
        await reload(lapse, key(`k${next}`));
      }
    };
    await Promise.all([buyers, rotate().finally(() => (newest = -1))]);
    assert.equal((await holder(lapse, 'k10').list('orders')).length, placed);
  });

  it('a long poll goes on, unless its key is withdrawn', async (test) => {
    const lapse = await serve(test, { config: key('kept') + key('gone'), key: secret('kept') });
    const [kept, gone] = ['kept', 'gone'].map((each) =>
      holder(lapse, each).get('/v1/events?wait=5m'),
    );
    const polls = async () => (await lapse.metrics()).get('lapse_long_polls{namespace="default"}');
    await until('both are waiting', async () => (await polls()) === 2);

    await reload(lapse, key('kept'));
    await gone.gives(200, { events: [] });
    await lapse.order('a').gives(201);
    assert.equal((await kept.gives(200)).events[0].subject, 'a');
  });

  it('one keeps to its namespaces, wherever they have moved to in the file', async (test) => {
    const lapse = await serve(test, { config: `[namespace a]\n[namespace b]\n${key('all')}` });
    const statuses = (name) =>
      Promise.all(
        ['default', 'a', 'b', 'c'].map(
          async (space) => (await holder(lapse, name).inNamespace(space).get('/v1/orders')).status,
        ),
      );
    const keys = key('all') + key('b', 'read', 'b') + key('c', 'read', 'c');
    await reload(lapse, `[namespace b]\n[namespace c]\n${keys}`);
    assert.deepEqual(await statuses('all'), [200, 200, 200, 404]);
    assert.deepEqual(await statuses('b'), [403, 403, 200, 403]);
    assert.deepEqual(await statuses('c'), [403, 403, 403, 403]);
  });

  it('the first one locks a server that had none', async (test) => {
    const lapse = await serve(test, { config: '[server]\n' });
    await lapse.order().gives(201);
    await reload(lapse, `[server]\nadmin_key = ${secret('admin')}\n`);
    await lapse.order().gives(401);
    await holder(lapse, 'admin').order().gives(201);
  });

  it('one from a variable stays, with or without a file', async (test) => {
    for (const config of [undefined, key('other')]) {
      const lapse = await serve(test, { config, env: { LAPSE_ADMIN_KEY: secret('admin') } });
      assert.match(await reload(lapse, config && ''), /API keys: 1/);
      await holder(lapse, 'admin').order().gives(201);
      await holder(lapse, 'other').order().gives(401);
    }
  });
});

suite('other settings on SIGHUP', () => {
  it('the level and format of the log take effect', async (test) => {
    const lapse = await serve(test, { config: '[server]\n' });
    const entry = JSON.parse(await reload(lapse, '[server]\nlog_format = json\n'));
    assert.match(entry.message, /^reloaded/);

    writeFileSync(fileOf(lapse), `[server]\nlog_level = error\n${key('new')}`);
    process.kill(lapse.pid, 'SIGHUP');
    await until('it is locked', async () => (await lapse.get('/v1/orders')).status === 401);
    const { stderr } = await lapse.stop();
    assert.deepEqual(JSON.parse(stderr.trimEnd().split('\n').at(-1)), entry);
  });

  it('the rest are named as needing a restart, and are not applied', async (test) => {
    const sandbox = (name) => `[provider p]\nkind = sandbox\nsecret = ${secret(name)}\n`;
    const config = `[server]\nretention = 9d\nidle_timeout = 1m\n[namespace a]\n${sandbox('old')}`;
    const lapse = await serve(test, { config });
    const changed = `[server]\nmax_body = 1KiB\nidle_timeout = 1m\n[namespace b]\n${sandbox('new')}`;
    const log = await reload(lapse, changed);

    assert.deepEqual(log.match(/\[.*(?=, which needs a restart)/g).sort(), [
      '[namespace a] was removed',
      '[namespace b] was added',
      '[provider p] secret was changed',
      '[server] max_body was added',
      '[server] retention was removed',
    ]);
    assert.doesNotMatch(log, /secret-for/);
    await lapse
      .inNamespace('a')
      .order('a', null, { data: 'x'.repeat(2000) })
      .gives(201);
    await lapse.inNamespace('b').order().isNotFound();
    assert.doesNotMatch(await reload(lapse, config), /restart/);
  });

  it('a bad file changes nothing, and the log gives the cause', async (test) => {
    const lapse = await serve(test, { config: key('old') });
    const sound = `[server]\nlog_format = json\n${key('new')}`;
    const faults = [
      [`${sound}nonsense\n`, /lapse.ini:7: a line must be/],
      [`${sound}[key short]\nsecret = abc\nrole = read\n`, /lapse.ini:8: secret must have/],
      [`${sound}[provider p]\nkind = alipay\n`, /app_id is required/],
      ['', /no API key/],
      [undefined, /cannot read lapse.ini/],
    ];
    for (const [config, cause] of faults) {
      rmSync(fileOf(lapse));
      const log = await reload(lapse, config);
      assert.match(log, /^\S+ error the configuration was not reloaded/);
      assert.match(log, cause);
      await holder(lapse, 'old').order().gives(201);
      await holder(lapse, 'new').order().gives(401);
    }
  });

  it('after a burst of signals the last file holds, and a stop amid them is clean', async (test) => {
    const lapse = await serve(test, { config: key('k0') });
    const burst = (first) => {
      for (let index = first; index < first + 50; index++) {
        writeFileSync(fileOf(lapse), key(`k${index}`));
        process.kill(lapse.pid, 'SIGHUP');
      }
    };
    burst(0);
    await until('it has the last', async () => (await holder(lapse, 'k49').order()).status === 201);
    burst(50);
    await lapse.stop();
  });
});
