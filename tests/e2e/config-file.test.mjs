// A configuration file is read whole, or refused with the line and the cause.
import assert from 'node:assert/strict';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import { Receiver } from './support/receiver.mjs';
import { suite } from './support/scenario.mjs';
import { Server, serve } from './support/server.mjs';
import { fails } from './support/stores.mjs';
import { awaitCaughtUp, makeEvents, section } from './support/subscriptions.mjs';

const SECRET = 'a-secret-for-the-tests';

const LINES = [
  '# The shop.',
  '[namespace outlet]',
  '',
  '[key shop]',
  `secret = ${SECRET}`,
  'role = write',
  'namespaces = outlet',
];

const COMMENTED = [
  '[namespace outlet];no space',
  'retention = 90d #a quarter',
  '[key shop] # for the site',
  `secret = ${SECRET} ; rotated in May`,
  'role = write\t;not admin',
  'namespaces = outlet #, default',
];

const GBK_COMMENT = Buffer.from([0x23, 0xc9, 0xcc, 0xb5, 0xea, 0x0a]);

suite('a file is read whole', () => {
  const forms = {
    'CR line ends': LINES.join('\r'),
    'mixed line ends': LINES.map((line, n) => line + ['\r', '\r\n', '\n'][n % 3]).join(''),
    'byte order marks': LINES.map((line) => `\ufeff${line}\n`).join(''),
    'tabs and indentation': LINES.map((line) => `  ${line.replaceAll(' ', '\t')} \n`).join(''),
    'comments after values': COMMENTED.join('\n'),
    'a comment in GBK': Buffer.concat([GBK_COMMENT, Buffer.from(LINES.join('\n'))]),
    'a list over several lines': [
      ...LINES.slice(0, -1),
      'namespaces =',
      '  outlet # the only one',
    ].join('\n'),
    'a line of 8,192 bytes': [...LINES.slice(0, -1), `namespaces =${'outlet'.padStart(8180)}`].join(
      '\r\n',
    ),
  };
  for (const [form, config] of Object.entries(forms)) {
    it(`with ${form}`, async (test) => {
      const lapse = await serve(test, { config });
      await lapse.inNamespace('outlet').order('a').gives(401);
      await lapse.withKey(SECRET).order('a').gives(403);
      await lapse.withKey(SECRET).inNamespace('outlet').order('a').gives(201);
    });
  }

  it('with names that differ only in their 64th character', async (test) => {
    const names = ['a', 'b'].map((last) => last.padStart(64, 'n'));
    const lapse = await serve(test, { config: names.map((n) => `[namespace ${n}]\n`).join('') });
    for (const name of names) {
      await lapse.inNamespace(name).order('a').gives(201);
    }
  });

  it('with ;, # and quotes in a value', async (test) => {
    const receiver = await new Receiver().start();
    test.after(() => receiver.stop());
    const values = [
      ['"Bearer a #b ; c"', 'Bearer a #b ; c'],
      ['"Bearer a ; b" ; a "comment"', 'Bearer a ; b'],
      ['"Token id=""a"" ; key="""""', 'Token id="a" ; key=""'],
      ['Token id="a"; key=b#c', 'Token id="a"; key=b#c'],
      ['"${FROM_OUTSIDE} $${x}"', 'a ; "b" #c ${x}'],
    ];
    const config = values
      .map(([authorization], n) => section(n, { url: `${receiver.url}/${n}`, authorization }))
      .join('');
    const lapse = await serve(test, { config, env: { FROM_OUTSIDE: 'a ; "b" #c' } });
    await makeEvents(lapse, 'order', 1);
    for (const [n, [, meant]] of values.entries()) {
      await awaitCaughtUp(lapse, n);
      assert.equal(receiver.under(`${n}`)[0].headers.authorization, meant);
    }
  });
});

suite('a file is refused, with the line and the cause', () => {
  const sql = (statement) => section('s', { url: 'mysql://u@127.0.0.1/shop', statement });
  const hook = (settings) => section('s', { url: 'http://127.0.0.1/', ...settings });
  const source = (type, name, settings) =>
    section(name, { url: `mysql://u:${SECRET}@db.example/shop`, ...settings }, type);
  const watch = (settings) => source('watch', 'w', { query: 'SELECT id, at FROM t', ...settings });
  const outbox = (settings) => source('outbox', 'o', settings);
  const utf16 = Buffer.from(`\ufeff${LINES.join('\r\n')}`, 'utf16le');
  const mistakes = {
    'a second statement': [sql('UPDATE a SET x = 1 ; UPDATE b SET x = 1'), 3, /statement has a ;/],
    'a script': [sql('BEGIN ; UPDATE a SET x = 1 ; COMMIT'), 3, /statement has a ;/],
    'an SQL operator': [sql('UPDATE a SET x = x # 1'), 3, /statement has a #.*double quotes/],
    'a # in a secret': [`[key k]\nsecret = ${SECRET} #1\nrole = read`, 2, /secret has a #/],
    'a ; in a header': [hook({ authorization: `${SECRET} ; b` }), 3, /authorization has a ;/],
    'a # in a password': [hook({ url: `http://u:1 #${SECRET}@127.0.0.1` }), 2, /url has a #/],
    'a # in a URL': [hook({ url: `http://127.0.0.1/?key=a#${SECRET}` }), 2, /write it as %23/],
    'a # in a path': ['[server]\nstore = shop #2', 2, /store has a #/],
    'a # for a value': [hook({ topics: '#' }), 3, /topics has a #/],
    'a quote that is not closed': [hook({ authorization: `"${SECRET} #` }), 3, /must end with/],
    'text after a quote': [hook({ topics: '"a", "b"' }), 3, /must end with/],
    'a setting after ]': ['\r[key shop] namespaces = outlet', 2, /only a comment may follow/],
    'two headers on a line': ['[namespace a] [namespace b]', 1, /only a comment may follow/],
    'a header that is not closed': ['[namespace a', 1, /no closing \]/],
    'a name that is too long': [`[namespace ${'n'.repeat(65)}]`, 1, /1 to 64/],
    'a line that is too long': [`\r\n\r\n#${'x'.repeat(8192)}`, 3, /at most 8192 bytes/],
    'SQL that goes on unindented': [`${sql('UPDATE a SET x = 1')}AND y = 2`, 4, /indent the line/],
    'a URL that goes on': [`${hook()}  /more`, 3, /indent the line/],
    'a # in a later line of SQL': [sql('UPDATE a\n  SET x = x # 1'), 3, /statement has a #/],
    'a watch with no query': [source('watch', 'w'), 1, /query.*required|needs.*query/],
    'a watch with a LIMIT': [watch({ query: 'SELECT id, at\n FROM t LIMIT 9' }), 3, /LIMIT of its/],
    'a watch that locks': [watch({ query: 'SELECT id, at FROM t FOR UPDATE' }), 3, /would lock/],
    'a watch that writes': [watch({ query: 'DELETE FROM t' }), 3, /query must be a SELECT/],
    'two queries': [`${watch()}query = SELECT 1`, 4, /query.*(twice|already)/],
    'a watch on no database': [watch({ url: `redis://u:${SECRET}@db.example` }), 2, /url.*mysql/],
    'an ambiguous zone': [watch({ timezone: 'CST' }), 4, /timezone must be UTC, an offset/],
    'passes with no rest': [watch({ every: '1ms' }), 4, /every must be/],
    'a rate of 0': [watch({ rate: 0 }), 4, /rate must be/],
    'then with no statement': [watch({ then: 'DELETE FROM t' }), 4, /then needs a statement/],
    "the event's id for the row's": [watch({ statement: 'CALL f(:id)' }), 4, /is :payload\.id/],
    "the task's id for the row's": [watch({ statement: 'CALL f(:subject)' }), 4, /task's id/],
    'a quoted parameter': [watch({ statement: "CALL f(':payload.id')" }), 4, /in quotes/],
    'a JDBC URL': [watch({ url: 'jdbc:mysql://db.example/shop' }), 2, /JDBC: write it as/],
    'a / in a password': [watch({ url: `mysql://u:1/${SECRET}@db.example/shop` }), 2, /%2F/],
    'a ? in a password': [watch({ url: `mysql://u:1?${SECRET}@db.example/shop` }), 2, /%3F/],
    'an @ for libpq': [watch({ url: `postgres://u:a@${SECRET}@db.example/shop` }), 2, /%40/],
    'an indented header after SQL': [`${watch()}  [key k]`, 4, /secret/],
    '{shard} with no shards': [watch({ query: 'SELECT id, at FROM t{shard}' }), 1, /shards is req/],
    'shards with no {shard}': [watch({ shards: '0..3' }), 4, /shards needs \{shard\}/],
    'SQL for a shard': [watch({ shards: "a'b" }), 4, /shards must be a range/],
    "a subscription of a statement's name": [
      `${watch({ statement: 'DELETE FROM t' })}${section('w', { url: 'http://hook.example/' })}`,
      5,
      /makes a subscription of this name/,
    ],
    'a watch in no namespace': [watch({ namespace: 'outlet' }), 4, /no \[namespace\] declares/],
    'an outbox with no URL': ['[outbox o]', 1, /url.*required|needs.*url/],
    'SQL for a table': [outbox({ table: 'a, b' }), 3, /table must be letters/],
    'an outbox that may only read': [outbox({ role: 'read' }), 3, /role must be.*write.*admin/],
    "a watch's setting in an outbox": [outbox({ after: '1m' }), 3, /after/],
    'two outboxes on one table': [outbox() + source('outbox', 'p'), 3, /table/],
    'a missing =': [`[key k]\nsecret ${SECRET}==`, 2, /name = value/],
    'a NUL on the last line': ['[server]\nretention = 1d\0 and more', 2, /NUL byte/],
    'a tail of NULs': [`[server]\n${'\0'.repeat(99)}`, 2, /NUL byte/],
    'UTF-16': [utf16, 1, /UTF-16.*save it as UTF-8/],
    'big-endian UTF-16 with no mark': [Buffer.from(utf16).swap16().subarray(2), 1, /UTF-16/],
    'a value in Latin-1': [Buffer.from(sql("CALL f('é')"), 'latin1'), 3, /not UTF-8/],
    'form feeds for line ends': [LINES.join('\f'), 1, /control character 0x0C/],
    'Unicode line ends': [LINES.join('\u2028'), 1, /line separator/],
  };
  for (const [mistake, [text, number, cause]] of Object.entries(mistakes)) {
    it(`with ${mistake}`, async (test) => {
      const lapse = new Server(test);
      writeFileSync(join(lapse.folder, 'lapse.ini'), text);
      const { stderr } = await fails(lapse.run(['check', '--config', 'lapse.ini']), cause, 2);
      assert.ok(stderr.includes(`lapse.ini:${number}: `) && !stderr.includes(SECRET), stderr);
    });
  }
});
