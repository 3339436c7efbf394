// A database's command-line client that stays connected, so that a test can keep a transaction open.
import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { createInterface } from 'node:readline';

/** `sql()` gives the rows, and fails if a statement does. The test's end disconnects. */
export function openSession(test, command, args) {
  const child = spawn(command, args);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  let errors = '';
  child.stderr.on('data', (text) => (errors += text));
  child.stdin.on('error', () => {}); // The failure shows as the end of its output.
  test.after(() => child.kill('SIGKILL'));
  return {
    async sql(text) {
      const rows = [];
      child.stdin.write(`${text};\nSELECT 'END';\n`);
      for (let line; (line = (await lines.next()).value) !== 'END';) {
        assert.ok(line !== undefined, errors);
        rows.push(line.split('\t'));
      }
      return rows;
    },
  };
}
