// The flag parser, which all commands share. Nothing here needs a server.
import assert from 'node:assert/strict';
import { it } from 'node:test';

import { runLapse } from '../e2e/support/server.mjs';
import { USAGE } from './support.mjs';

const SECRET = 'secret-0123456789abcdef';

async function prints(command) {
  const { code, stdout, stderr } = await runLapse(...command.split(' '));
  assert.equal(code, 0, `${command}\n${stderr}`);
  return stdout;
}

async function refuses(mistakes) {
  for (const [command, message] of Object.entries(mistakes)) {
    const { code, stderr } = await runLapse(...command.split(' '));
    assert.equal(code, USAGE, command);
    assert.match(stderr, message);
    assert.ok(!stderr.includes(SECRET), stderr);
  }
}

it('takes no abbreviation of a flag', () =>
  refuses({
    'check --sand': /no flag --sand\./,
    'check --max=1': /no flag --max\./,
    'check --reten': /no flag --reten\./,
    'check --hel': /no flag --hel\./,
    'check -listen': /no flag -listen\./,
    'migrate --fro a --to b': /no flag --fro\./,
    'orders --js show A1': /no flag --js\./,
    'orders show --ID A1': /no flag --ID\./,
  }));

it('names a value that is missing, repeated or not wanted', () =>
  refuses({
    'check --store': /--store needs a value/,
    'check --store --help': /--store needs a value/,
    'check --store=': /--store: store must not be empty/,
    'orders --buyer --json': /--buyer needs a value/,
    'orders --json=true': /--json takes no value/,
    'orders --json list --json': /--json is given twice/,
    'stock adjust tea -3 -12.5': /"-12\.5" is one argument too many/,
    'stock show -- --json -h': /"-h" is one argument too many/,
  }));

it('quotes no word that could be a secret', () =>
  refuses({
    [`check --sandbox ${SECRET}`]: /argument 2 is not a flag/,
    [`check --admin_key=${SECRET}`]: /no flag --admin_key\./,
    [`backup copy ${SECRET}`]: /argument 2 is not a flag/,
  }));

it("takes a setting's last value, which may start with a dash", async () => {
  assert.match(await prints(`check --admin-key short --admin-key -${SECRET}`), /API keys +1/);
  assert.match(await prints('check --sandbox'), /providers +1/);
  assert.match(await prints('check --sandbox --sandbox=false'), /providers +0/);
});

it('has help for every command', async () => {
  const names = [...(await prints('help')).matchAll(/^ {2}([a-z]+) /gm)].map(([, name]) => name);
  assert.ok(names.includes('serve') && names.includes('stock'));
  for (const name of names) {
    const help = await prints(`help ${name}`);
    assert.match(help, /^Usage: lapse /m);
    assert.equal(await prints(`${name} -h`), help);
  }
});
