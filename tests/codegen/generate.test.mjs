// Runs the generator on a scratch copy of the clients, with a changed OpenAPI file.

import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import {
  cpSync,
  existsSync,
  mkdtempSync,
  readFileSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { test } from 'node:test';
import { fileURLToPath } from 'node:url';
import { grow, restyle } from './changes.mjs';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const API = 'src/api/openapi.json';
const JAVA = 'clients/java/src/main/java/lapse/client';
const TYPES = 'console/app/types.d.ts';

function scratch(t, change = () => {}) {
  const folder = mkdtempSync(join(tmpdir(), 'lapse-codegen-'));
  t.after(() => rmSync(folder, { recursive: true }));
  const copy = (from, to = from) =>
    cpSync(join(ROOT, from), join(folder, to), {
      recursive: true,
      filter: (path) => basename(path) !== 'target',
    });
  for (const path of ['clients', API, TYPES, 'package.json']) copy(path);

  const read = (path) => readFileSync(join(folder, path), 'utf8');
  const api = JSON.parse(read(API));
  writeFileSync(join(folder, API), JSON.stringify(change(api) ?? api));

  const attempt = (command, args, cwd = '.') =>
    spawnSync(command, args, { cwd: join(folder, cwd), encoding: 'utf8' });
  const run = (...args) => {
    const { status, stdout, stderr, error } = attempt(...args);
    assert.equal(status, 0, error ?? stdout + stderr);
    return stdout;
  };
  const main = [join(ROOT, 'codegen/main.mjs'), folder];
  return {
    folder,
    copy,
    read,
    run,
    generate: () => run(process.execPath, main),
    refusal(...flags) {
      const { status, stderr } = attempt(process.execPath, [...main, ...flags]);
      assert.equal(status, 1);
      return stderr;
    },
  };
}

test('new fields, values and routes reach every language with no other edit', async (t) => {
  const { copy, generate, run } = scratch(t, grow);
  generate();

  await t.test('Go', () => {
    copy('tests/codegen/grown_test.go', 'clients/go/grown_test.go');
    run('go', ['vet', '.'], 'clients/go');
    const output = run('go', ['test', '-v', '-run', 'TestContract|TestGrown'], 'clients/go');
    assert.match(output, /PASS: TestContract\w+\/packHamper/);
    assert.match(output, /PASS: TestGrown/);
  });

  await t.test('Java', () => {
    copy('tests/codegen/GrownTest.java', 'clients/java/src/test/java/lapse/client/GrownTest.java');
    const output = run('mvn', ['-B', 'test', '-Dtest=ContractTest,GrownTest'], 'clients/java');
    assert.match(output, /Tests run: [1-9].*ContractTest/);
    assert.match(output, /Tests run: [1-9].*GrownTest/);
  });

  await t.test('TypeScript', () => {
    copy('tests/codegen/grown.ts', 'console/app/grown.ts');
    const tool = (name) => join(ROOT, 'node_modules/.bin', name);
    run(tool('tsc'), ['--strict', '--noEmit', '--module', 'nodenext', 'console/app/grown.ts']);
    run(tool('prettier'), ['--check', TYPES]);
  });
});

test('the spelling of the OpenAPI file does not change any declaration', (t) => {
  const declarations = ({ folder, generate, read }) => {
    generate();
    const java = readdirSync(join(folder, JAVA)).map((name) => `${JAVA}/${name}`);
    return ['clients/go/models_gen.go', 'clients/go/calls_gen.go', ...java].map((path) => [
      path,
      read(path)
        .replace(/^\s*(\/\/|\/\*|\*).*/gm, '')
        .replace(/\s+/g, ' '),
    ]);
  };
  assert.deepEqual(declarations(scratch(t, restyle)), declarations(scratch(t)));
});

test("the order of a schema's properties does not change a released constructor", (t) => {
  const constructors = ({ generate, read }) => {
    generate();
    return ['Stock', 'Line', 'Adjustment', 'SaleInput', 'SaleItemInput'].map((name) => {
      const pattern = new RegExp(`public (?:record )?${name}\\(([^)]*)`);
      const parameters = read(`${JAVA}/${name}.java`).match(pattern)[1].split(',');
      return parameters.slice(0, { Stock: 8, Line: 2 }[name] ?? 3).map((text) => text.trim());
    });
  };
  const reversed = scratch(t, (api) => {
    for (const schema of Object.values(api.components.schemas)) {
      schema.properties &&= Object.fromEntries(Object.entries(schema.properties).reverse());
    }
  });
  assert.deepEqual(constructors(reversed), constructors(scratch(t)));
});

test('--check names the stale files and writes nothing', (t) => {
  const { read, refusal } = scratch(t, (api) => {
    api.components.schemas.Task.properties.trial_count = { type: 'integer' };
  });
  const stale = refusal('--check').match(/(?<=^ {2})\S+/gm);
  assert.deepEqual(stale, ['clients/go/models_gen.go', `${JAVA}/Task.java`, TYPES]);
  assert.doesNotMatch(read(TYPES), /trial_count/);
});

test('a file that is no longer generated is stale, and is removed', (t) => {
  const { folder, generate, refusal } = scratch(t, (api) => {
    delete api.paths['/v1/tasks'].get;
  });
  assert.match(refusal('--check'), /TaskFilter\.java/);
  generate();
  assert.equal(existsSync(join(folder, JAVA, 'TaskFilter.java')), false);
});

test('what cannot be generated is refused by name', (t) => {
  const refusal = (change) =>
    scratch(t, (api) => void change(api, api.components.schemas)).refusal();
  assert.match(
    refusal((api) => (api.paths['/v1/tasks'].get.responses[200].content = { 'text/csv': {} })),
    /listTasks has no JSON reply/,
  );
  assert.match(
    refusal((api, { TaskPage }) => (TaskPage.properties.trial_total = { type: 'integer' })),
    /listTasks has a page with more than its items/,
  );
  assert.match(
    refusal((api, { TaskInput }) => (TaskInput.properties.state = { type: 'string', enum: ['x'] })),
    /two different schemas would be called TaskState/,
  );
  assert.match(
    refusal((api, schemas) => {
      schemas.Worker = { type: 'object', properties: { id: { type: 'string' } } };
      schemas.Task.properties.worker = { $ref: '#/components/schemas/Worker' };
    }),
    /Worker\.java is written by hand/,
  );
});
