import assert from 'node:assert/strict';
import { rmSync } from 'node:fs';
import { it } from 'node:test';

import { inParallel, until } from './support/helpers.mjs';
import {
  assertRefusesReload,
  changesIn,
  fileOf,
  hangUp,
  reload,
  tryReload,
} from './support/reload.mjs';
import { suite } from './support/scenario.mjs';
import { BINARY, serve } from './support/server.mjs';
import { Connection } from './support/wire.mjs';

const secret = (name) => `${name}-secret-for-the-tests`;

const key = (name, role = 'admin', namespaces = '*') =>
  `[key ${name}]\nsecret = ${secret(name)}\nrole = ${role}\nnamespaces = ${namespaces}\n`;

const holder = (lapse, name) => lapse.withKey(secret(name));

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

  it('a long poll goes on, unless its key is withdrawn or loses its group', async (test) => {
    const names = ['kept', 'gone', 'narrowed'];
    const config = names.map((name) => key(name)).join('');
    const lapse = await serve(test, { config, key: secret('kept') });
    const [kept, gone, narrowed] = names.map((each) =>
      holder(lapse, each).get('/v1/events?wait=5m'),
    );
    const polls = async () => (await lapse.metrics()).get('lapse_long_polls{namespace="default"}');
    await until('all are waiting', async () => (await polls()) === 3);

    await reload(lapse, `${key('kept')}only = events, orders\n${key('narrowed')}only = orders\n`);
    await gone.gives(200, { events: [] });
    await narrowed.gives(200, { events: [] });
    await holder(lapse, 'narrowed').get('/v1/events').gives(403);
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
    assert.deepEqual(await statuses('all'), [200, 404, 200, 200]);
    assert.deepEqual(await statuses('b'), [403, 403, 200, 403]);
    assert.deepEqual(await statuses('c'), [403, 403, 403, 200]);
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

suite('the settings of [server] on SIGHUP', () => {
  it('the level and format of the log take effect', async (test) => {
    const lapse = await serve(test, { config: '[server]\n' });
    const log = await reload(lapse, '[server]\nlog_format = json\n');
    const entry = JSON.parse(log.trimEnd().split('\n').at(-1));
    assert.match(entry.message, /^reloaded/);

    hangUp(lapse, `[server]\nlog_level = error\n${key('new')}`);
    await until('it is locked', async () => (await lapse.get('/v1/orders')).status === 401);
    const { stderr } = await lapse.stop();
    assert.deepEqual(JSON.parse(stderr.trimEnd().split('\n').at(-1)), entry);
  });

  it('limits, retention and the sandbox take effect', async (test) => {
    const lapse = await serve(test, { config: '[server]\nretention = 9d\nidle_timeout = 1m\n' });
    const large = () => lapse.order(undefined, null, { data: 'x'.repeat(2000) });
    await large().gives(201);
    const config = '[server]\nidle_timeout = 1m ; as it was\nmax_body = 1KiB\nsandbox = true\n';

    assert.deepEqual(changesIn(await reload(lapse, config)), [
      '[server] was changed: max_body, sandbox, retention',
    ]);
    await large().gives(413);
    await lapse.get('/v1/namespace').gives(200, { retention: `${30 * 86400}s` });
    await lapse.get('/v1/me').gives(200, { providers: ['sandbox'] });
  });

  it('listen and store are named as needing a restart, until they are put back', async (test) => {
    const config = '[server]\nlisten = 127.0.0.1:0\nstore = store\n';
    const lapse = await serve(test, { config, listen: null, store: null });
    await lapse.order('a').gives(201);
    const log = await reload(
      lapse,
      '[server]\nlisten = 127.0.0.1:1\nstore = other\n[namespace b]\n',
    );

    assert.deepEqual(changesIn(log), [
      '[namespace b] was added',
      '[server] listen was changed, which needs a restart',
      '[server] store was changed, which needs a restart',
    ]);
    assert.match(log, /namespace b is new, and starts empty: store had/);
    await lapse.assertOrder('a');
    assert.deepEqual(changesIn(await reload(lapse, config)), ['[namespace b] was removed']);
  });

  it('the files kept from clients follow the sections', async (test) => {
    const command = ['/usr/bin/prlimit', '--nofile=1024', BINARY];
    const lapse = await serve(test, { config: '[server]\n', command });
    const allowed = (log) => Number(/allows only (\d+) connections/.exec(log)[1]);
    const atStart = allowed(lapse.log);
    const watch = (name, url, more = '') =>
      `[watch ${name}]\nurl = ${url}\nquery = SELECT id, at FROM t\n${more}\n`;
    const config =
      '[namespace a]\n[outbox o]\nurl = mysql://lapse@127.0.0.1:1/shop\n' +
      watch('plain', 'mysql://lapse@127.0.0.1:1/shop') +
      watch('sharded', 'postgres://lapse@127.0.0.1:1/shop{shard}', 'shards = 0..63');

    assert.equal(atStart - allowed(await reload(lapse, config)), 1 + 1 + 2 + 16);
    const { stdout } = await lapse.run(['check', '--config', 'lapse.ini']);
    assert.match(stdout, /namespaces +2\n.*\n +watches +2\n +outboxes +1\n +subscriptions +0\n/);
    assert.equal(allowed(await reload(lapse, '[server]\n')), atStart);
  });
});

suite('the file on SIGHUP', () => {
  it('one that is empty removes nothing, and one with only [server] does', async (test) => {
    for (const config of ['[namespace a]\n', '[provider p]\nkind = sandbox\n']) {
      const lapse = await serve(test, { config });
      const atStart = await lapse.get('/v1/me').gives(200);
      await assertRefusesReload(lapse, '; nothing yet\n', /the file has no section/);
      await lapse.get('/v1/me').gives(200, atStart);
      await reload(lapse, '[server]\n');
      await lapse.get('/v1/me').gives(200, { namespaces: ['default'], providers: [] });
    }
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
      const log = await tryReload(lapse, config);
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
        hangUp(lapse, `${key(`k${index}`)}[namespace n${index}]\n`);
      }
    };
    burst(0);
    await until('it has the last', async () => (await holder(lapse, 'k49').order()).status === 201);
    burst(50);
    await lapse.stop();
  });
});
