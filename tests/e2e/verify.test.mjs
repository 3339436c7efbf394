import assert from 'node:assert/strict';
import { mkdirSync, readFileSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { it } from 'node:test';

import { line } from './support/client.mjs';
import { openPhoneShop, queueForPhone } from './support/goods.mjs';
import { inParallel, times, until } from './support/helpers.mjs';
import { withField } from './support/records.mjs';
import { suite } from './support/scenario.mjs';
import { Server, serve } from './support/server.mjs';
import {
  backUp,
  fails,
  fingerprints,
  letterOf,
  parseBackup,
  readSample,
  restore,
  succeeds,
  verify,
  writeBackup,
} from './support/stores.mjs';

const SAMPLE = readSample('format-1.backup');
const [SOUND] = parseBackup(SAMPLE);

/** Restores each version of the sample as a namespace of one store. Gives each one's differences. */
async function differencesOf(test, versions) {
  const lapse = new Server(test);
  const spaces = versions.map((version, n) => ({ ...SOUND, ...version, name: `n${n}` }));
  const { stdout } = await fails(restore(lapse, writeBackup(spaces)), /disagrees with itself/);
  return spaces.map(({ name }) => {
    const lines = stdout
      .split('\n')
      .filter((text) => text.startsWith(`${name}: `) && !text.includes('since the backup'));
    assert.match(lines.pop(), /\d+ records, \d+ difference/);
    return lines.join('\n');
  });
}

/** Each case is a version, and what must be among its differences. */
async function assertDifferences(test, cases) {
  const found = await differencesOf(
    test,
    cases.map(([version]) => version),
  );
  cases.forEach(([, expected], index) => assert.match(found[index], expected));
}

const replacing = (row, value) => ({
  rows: SOUND.rows.map((other) => (other === row ? { key: row.key, value } : other)),
});

/** Adds one to the small integer after the `fields`: i for an integer, t a text, f eight bytes. */
function bump(value, fields) {
  let at = 1; // After the version.
  for (const field of fields) {
    if (field === 'i') {
      at += value.subarray(at).findIndex((byte) => byte < 0x80) + 1;
    } else {
      at += field === 'f' ? 8 : Math.max(value[at], 1);
    }
  }
  return Buffer.from(value.with(at, value[at] + 2));
}

function bumpRow(key, fields) {
  const row = SOUND.rows.find((other) => other.key.toString('latin1').startsWith(key));
  return replacing(row, bump(row.value, fields));
}

const i = (count) => 'i'.repeat(count);
const bumpHead = (skipped) => ({ head: bump(SOUND.head, i(skipped)) });
const bumpItem = (skipped) => bumpRow('slive', `ft${i(13)}t${i(skipped)}`);

/** Changes the amount of the refund "back" from 250 to 1,000, each a zigzag varint. */
function refundingTooMuch({ key, value }) {
  const changed = value.toString('latin1').replace('\xf4\x03', '\xd0\x0f');
  return { key, value: key.toString() === 'rback' ? Buffer.from(changed, 'latin1') : value };
}

/** A small shop's namespace, with an order that uses each way to be made up or paid. */
async function backUpShop(test) {
  const lapse = await serve(test);
  await openPhoneShop(lapse);
  await lapse.put('/v1/stock/ebook', { tracked: false }).gives(201);
  await lapse.addStock('retired', 1);
  await lapse.delete('/v1/stock/retired').gives(200);
  const ids = ['paid', 'deposit', 'lapsed'];
  await lapse.batch(ids.map((id) => ['POST', '/v1/orders', { id, amount: 100 }]));
  await inParallel(ids.length, (n) => lapse.payPart(ids[n], `gift-${ids[n]}`, 30).gives(200));
  await lapse.pay('paid').gives(200);
  await lapse.askForRefund('paid', 'back', 30, { transaction_id: 'gift-paid' }).gives(200);
  await lapse.cancel('lapsed').gives(200);
  await queueForPhone(lapse, 'ann').gives(201);
  await lapse.edit('ann', 1, { items: [line('phone'), line('case')] }).gives(200);

  const { stdout } = await succeeds(backUp(lapse, '-'));
  await succeeds(restore(new Server(test), stdout));
  return parseBackup(stdout)[0];
}

suite('lapse verify', () => {
  it('passes a sound store, and changes nothing in it', async (test) => {
    const lapse = new Server(test);
    await succeeds(restore(lapse, SAMPLE));
    const files = fingerprints(join(lapse.folder, 'store'));
    const { stdout } = await succeeds(verify(lapse));
    assert.match(stdout, RegExp(`^default: ${SOUND.rows.length} records, 0 differences\noutlet: `));
    assert.deepEqual(fingerprints(join(lapse.folder, 'store')), files);
  });

  it('does not take the lack of a store, or one that is in use, for a sound one', async (test) => {
    const lapse = new Server(test);
    await fails(verify(lapse), /cannot use store.*No such file/);
    mkdirSync(join(lapse.folder, 'store'));
    await fails(verify(lapse), /there is no store in store/);
    await lapse.start();
    await fails(verify(lapse), /in use/);
  });

  it('names each counter that is off by one', async (test) => {
    const { answers } = JSON.parse(readSample('format-1.json'));
    const lateRefund = answers.refunds.find(({ order }) => order === 'late');
    const cases = [
      [bumpHead(3), /total `orders_queued` is 2; the records give 1/],
      [bumpHead(4), /total `orders_pending`/],
      [bumpHead(5), /total `orders_closing`/],
      [bumpHead(6), /total `tasks_scheduled`/],
      [bumpHead(7), /total `refunds_due`/],
      [bumpHead(8), /total `refunds_processing`/],
      [bumpHead(9), /total `refunds_failed`/],
      [bumpHead(10), /the head counts more or fewer events/],
      [bumpHead(11), /events .* do not follow on/],
      [bumpHead(12), /total `subscriptions`/],
      [bumpRow('kcup', 'tii'), /`held` of stock "cup" is 2; the records give 1/],
      [bumpRow('kcup', 'tiii'), /`allotted` of stock "cup" is 3; the records give 2/],
      [bumpRow('kcup', 'tiiii'), /stock "cup" that is held in sales/],
      [bumpRow('slive', `ft${i(11)}`), /count of orders in sale "live"/],
      [bumpItem(0), /sale "live" has an item whose counts do not add up/],
      [bumpItem(3), /`allotted` of stock "tea"/],
      [bumpItem(4), /`held` of "tea" in sale "live"/],
      [bumpItem(5), /`sold` of "tea" in sale "live"/],
      [bumpItem(6), /queue for "tea" in sale "live" starts after/],
      [bumpItem(8), /length of the queue/],
      [bumpItem(9), /units wanted by the queue/],
      [bumpRow('bann\0live', 'it'), /allowance of "tea" that buyer "ann" has used in sale "live"/],
      [bumpRow('uworker', `tiit${i(7)}`), /dead letters of subscription "worker"/],
      [bumpRow('tscheduled', 'iiftt'), /the deadline at 20\S+Z of task "scheduled" is missing/],
      [bumpRow('opending', 'ifttttti'), /the deadline at 20\S+Z of order "pending" is missing/],
      [bumpRow('opending', ''), /in the list of every order/],
      [
        bumpRow(`r${lateRefund.id}`, 'iiiftttt'),
        /refund "\w+" of all 250 of transaction "txn-late"/,
      ],
      [
        { rows: SOUND.rows.map(refundingTooMuch) },
        /"txn-paid" paid for order "paid", of which its refunds are part, is 750; the records give 1000/,
      ],
      [bumpHead(17), /deadlines .* would never fire/],
    ];
    await assertDifferences(test, cases);
  });

  it('misses no lost row that another depends on', async (test) => {
    const without = (isLost) => ({ rows: SOUND.rows.filter((row) => !isLost(row)) });
    // Nothing refers to an adjustment, and a deadline may have become pointless.
    const needed = SOUND.rows.filter((row) => !'ad'.includes(letterOf(row)));
    const lanes = ['da', 'db', 'dc', 'dd'];
    const found = await differencesOf(test, [
      ...lanes.map((lane) => without(({ key }) => key.toString('latin1').startsWith(lane))),
      ...needed.map((lost) => without((row) => row === lost)),
    ]);
    const [sales, orders, tasks, pruning, ...rest] = found;
    assert.match(sales, /deadline at \S+ of sale "upcoming" is missing/);
    assert.match(orders, /deadline at \S+ of order "closing" is missing/);
    assert.match(tasks, /deadline at \S+ of task "scheduled" is missing/);
    for (const kind of ['order', 'task', 'adjustment', 'dead letter']) {
      assert.match(pruning, RegExp(`${kind} ".*" has no deadline for its pruning`));
    }
    assert.deepEqual(
      needed.filter((_, n) => rest[n] === '').map(({ key }) => String(key)),
      [],
    );
  });

  it('names what is wrong with a watch, an outbox or what they remember', async (test) => {
    const [sample] = parseBackup(readSample('format-2.backup'));
    const [watch, firing, outbox, call] = [...'WFOC'].map((letter) =>
      sample.rows.find((row) => letterOf(row) === letter),
    );
    const changing = (row, change) => ({
      ...sample,
      rows: sample.rows.map((other) => (other === row ? { ...row, ...change } : other)),
    });
    // Each of these values is a version, a size of one byte, and tagged entries.
    const editing = (row, pattern, replacement) => {
      const entries = Buffer.from(
        row.value.toString('hex', 2).replace(pattern, replacement),
        'hex',
      );
      return changing(row, { value: Buffer.from([row.value[0], entries.length, ...entries]) });
    };
    const withoutPruning = {
      ...sample,
      rows: sample.rows.filter(({ key }) => !key.toString('latin1').startsWith('dd')),
    };
    const cases = [
      ...['watch', 'firing', 'outbox', 'outbox call'].map((kind) => [
        withoutPruning,
        RegExp(`: ${kind} "[^"]+" has no deadline for its pruning`),
      ]),
      [editing(watch, /^24022802/, '24022801'), /watch "close-unpaid" has a negative count/],
      [editing(watch, /$/, '2002'), /watch "close-unpaid" has .* a time without its error/],
      [editing(outbox, /^2402/, '2401'), /outbox "shop" has a negative count/],
      [editing(outbox, /.*/, ''), /outbox "shop" has never been claimed/],
      [editing(firing, /.*/, ''), /firing "close-unpaid:east:7:\d+" has no time/],
      [changing(firing, { key: Buffer.from('F7') }), /firing "7" does not name its watch/],
      [editing(call, /^1c9203/, '1ca806'), /call "shop:1:\w+" is neither a success nor a refusal/],
      [editing(call, /24.*/, ''), /call "shop:1:\w+" has no time/],
    ];
    await assertDifferences(test, cases);
  });

  it('names what is wrong with parts, edits, uncounted goods and the lists by time', async (test) => {
    const shop = await backUpShop(test);
    const setting = (key, tags, value) => ({
      ...shop,
      rows: shop.rows.map((row) => (`${row.key}` === key ? withField(row, tags, value) : row)),
    });
    const without = (letter) => ({
      ...shop,
      rows: shop.rows.filter((row) => letterOf(row) !== letter),
    });
    const [AMOUNT, PAYMENT, LINE, FOLLOWERS] = [18, 20, 17, 26];
    const cases = [
      [setting('opaid', [AMOUNT], 101), /"paid" is paid, but its payments do not add up/],
      [setting('odeposit', [AMOUNT], 30), /"deposit" is unpaid, but its parts are not less/],
      [setting('olapsed', [PAYMENT, 8], null), /"lapsed" has money that neither paid it nor/],
      [setting('odeposit', [PAYMENT, 5], 'JPY'), /"deposit" counts a payment in another currency/],
      [setting('odeposit', [PAYMENT, 6], -2), /"deposit" has a payment of an impossible amount/],
      [
        setting('rback', [10], 31),
        /"gift-paid" paid for order "paid", .* is 30; the records give 31/,
      ],
      [setting('rback', [27, 2], 1), /refund "back" is in a state that its history does not end/],
      [setting('oann', [27], 2), /"ann" has a version that its history does not lead to/],
      [setting('oann', [5], 'other'), /"ann" has no line in its own sale/],
      [setting('oann', [LINE, 5], 'flash'), /`held` of "case" in sale "flash"/],
      [setting('oann', [FOLLOWERS], 100_000), /"ann" starts a run that leaves its page/],
      [
        setting('oann', [FOLLOWERS], -1),
        /order number 3 in a run of orders placed at \S+ is missing/,
      ],
      [setting('kebook', [4], 1), /stock "ebook" is not tracked, and has a count/],
      [setting('kretired', [4], 1), /stock "retired" is deleted, and still has units/],
      [without('c'), /"ann" in the index of orders by time is missing/],
      [without('y'), /"deposit" in the index of payments by time is missing/],
    ];
    await assertDifferences(test, cases);
  });

  it('names a value that cannot be decoded, and a key of no kind', async (test) => {
    const stray = { key: Buffer.from('~\x1b[2J\n'), value: Buffer.from([2]) };
    const [first, ...rest] = await differencesOf(test, [
      { rows: [...SOUND.rows, stray] },
      ...SOUND.rows.map((row) => replacing(row, row.value.subarray(0, -1))),
    ]);
    assert.equal(first, String.raw`n0: the key "~\x1b[2J\x0a" is of no known kind`);
    rest.forEach((differences) => assert.match(differences, /cannot be decoded/));
  });

  it('comes to an end whatever the bytes are', async (test) => {
    const versions = SOUND.rows.flatMap((row, n) =>
      [0x01, 0xff].map((flip) => {
        const at = (n * 31 + flip) % row.value.length;
        return replacing(row, Buffer.from(row.value.with(at, row.value[at] ^ flip)));
      }),
    );
    const cutKeys = SOUND.rows.map(({ key, value }) => ({
      rows: [{ key: key.subarray(0, 1 + (value.length % key.length)), value }],
    }));
    assert.ok((await differencesOf(test, [...versions, ...cutKeys])).some(Boolean));
  });

  it('finds one difference among more facts than it keeps in memory', async (test) => {
    const [lapse, copy] = [await serve(test), new Server(test)];
    const skus = times(500, (n) => `sku-${n}`);
    await lapse.batch(times(17_000, (n) => ['PUT', `/v1/stock/sku-${n}`, { on_hand: 1 }]));
    await lapse
      .order(
        'a',
        skus.map((sku) => line(sku)),
      )
      .gives(201);
    const [space] = parseBackup((await succeeds(backUp(lapse, '-'))).stdout);
    const last = space.rows.findLast((row) => letterOf(row) === 'k');
    const [version, size, ...entries] = last.value;
    last.value = Buffer.from([version, size + 2, ...entries, 5 << 2, 2]); // Tag 5, `held`, is 1.

    const { stdout } = await fails(restore(copy, writeBackup([space])), /disagrees/);
    assert.match(stdout, /\ndefault: `held` of stock "sku-9999" is 1.*\n.* 1 difference\n$/);
    await fails(verify(copy, { env: { TMPDIR: 'nowhere' } }), /temporary files in nowhere/);
  });
});

suite('a store that cannot be trusted', () => {
  const flipByte = (path, share) => {
    const bytes = readFileSync(path);
    bytes[Math.floor(bytes.length * share)] ^= 0xff;
    writeFileSync(path, bytes);
  };
  const halve = (path) => writeFileSync(path, readFileSync(path).subarray(0, 100));
  const lose = (path) => renameSync(path, `${path}.away`);

  /** A killed server, with old orders in a table file and new ones in the log. */
  async function usedStore(test) {
    const lapse = await serve(test);
    for (const age of ['old', 'new']) {
      await lapse.crashAndRestart();
      for (let n = 0; n < 10; n++) {
        await lapse.order(`${age}-${n}`, undefined, { data: `${n}`.repeat(2000) }).gives(201);
      }
    }
    await lapse.kill();
    const folder = join(lapse.folder, 'store');
    const find = (pattern) =>
      join(
        folder,
        readdirSync(folder)
          .sort()
          .findLast((name) => pattern.test(name)),
      );
    return { lapse, find };
  }

  const harms = [
    ['a byte changed in its log', /\.log$/, (path) => flipByte(path, 0.3), /Corruption/],
    ['CURRENT deleted', /^CURRENT$/, lose, /CURRENT is missing/],
    ['its manifest deleted', /^MANIFEST/, lose, /MANIFEST-\d+/],
    ['a byte changed in its manifest', /^MANIFEST/, (path) => flipByte(path, 0.5), /Corruption/],
    ['its manifest cut short', /^MANIFEST/, halve, /damaged|Corruption/],
    ['a table deleted', /\.sst$/, lose, /\d+\.(sst|ldb)/],
    ['a table cut short', /\.sst$/, halve, /Corruption/],
  ];
  for (const [harm, pattern, inflict, cause] of harms) {
    it(`with ${harm}, it is refused, and is whole once the file is back`, async (test) => {
      const { lapse, find } = await usedStore(test);
      const [path, bytes] = [find(pattern), readFileSync(find(pattern))];
      inflict(path);
      await fails(verify(lapse), cause);
      assert.match(await lapse.failToStart(), cause);
      writeFileSync(path, bytes);
      assert.equal((await (await lapse.start()).list('orders')).length, 20);
    });
  }

  it('with a byte changed in a table, what is there is never served', async (test) => {
    const { lapse, find } = await usedStore(test);
    flipByte(find(/\.sst$/), 0.2);
    await fails(verify(lapse), /checksum mismatch/);
    await fails(backUp(lapse, 'copy'), /checksum mismatch/);
    await lapse.start();
    await assert.rejects(Promise.all([lapse.list('orders'), lapse.events()]), /gave 503/);
    await until('the log gives the cause', () => /checksum mismatch/.test(lapse.log));
  });

  const heads = [
    ['of a newer format', Buffer.from(SOUND.head.with(0, 120)), /has format 60.*newer lapse/],
    ['with a damaged head', SOUND.head.subarray(0, 9), /default: the store's head is damaged/],
  ];
  for (const [what, head, cause] of heads) {
    it(`${what}, it is refused`, async (test) => {
      const lapse = new Server(test);
      await fails(restore(lapse, writeBackup([{ ...SOUND, head }])), cause);
      await fails(verify(lapse), cause);
      assert.match(await lapse.failToStart(), cause);
    });
  }
});
