// Runs the chosen scenarios. The report goes to stdout and the progress to stderr.

import { parseArgs } from 'node:util';

import { describeMachine } from './lib/machine.mjs';
import { formatTable, progress } from './lib/report.mjs';
import { flood } from './scenarios/flood.mjs';
import { orderImport } from './scenarios/import.mjs';
import { lateness } from './scenarios/lateness.mjs';
import { memory } from './scenarios/memory.mjs';
import { orders } from './scenarios/orders.mjs';
import { sale } from './scenarios/sale.mjs';
import { soak } from './scenarios/soak.mjs';
import { soldOut } from './scenarios/sold-out.mjs';

/** @import { Options, Row, Scenario } from './lib/scenario.mjs' */

const SCENARIOS = [orders, lateness, memory, sale, soldOut, flood, orderImport];
const DEFAULTS = { seconds: '10', rounds: '3' };

const USAGE = `Usage: bench/run [scenario...] [--seconds N] [--rounds N]

Scenarios (all of them, if none is named):
${SCENARIOS.map(({ name, summary }) => `  ${name.padEnd(13)}${summary}`).join('\n')}

Options:
  --seconds N  length of each timed run (default ${DEFAULTS.seconds})
  --rounds N   timed runs for each side (default ${DEFAULTS.rounds})

Environment:
  LAPSE_BIN    the binary to measure, in place of a fresh build
  TMPDIR       where the servers keep their data (default /var/tmp)`;

/**
 * @param {string} option
 * @param {string} text
 */
function parseCount(option, text) {
  if (!/^[1-9]\d*$/.test(text)) {
    throw new Error(`--${option} takes a whole number above zero, not "${text}"`);
  }
  return Number(text);
}

/** @param {string} name */
function findScenario(name) {
  const scenario = [...SCENARIOS, soak].find((candidate) => candidate.name === name);
  if (!scenario) {
    throw new Error(`there is no scenario "${name}"; bench/run --help lists them`);
  }
  return scenario;
}

/** @param {unknown} error */
function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * A scenario that fails gives no figures and sets the exit status; the others still run.
 * @param {Scenario} scenario
 * @param {Options} options
 * @returns {Promise<Row[]>}
 */
async function runScenario(scenario, options) {
  progress(`==> ${scenario.name}: ${scenario.summary}`);
  try {
    return await scenario.run(options);
  } catch (error) {
    progress(`error: ${scenario.name}: ${messageOf(error)}`);
    process.exitCode = 1;
    return [{ measure: '**failed**', lapse: '' }];
  }
}

async function main() {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { seconds: { type: 'string' }, rounds: { type: 'string' }, help: { type: 'boolean' } },
  });
  if (values.help) {
    console.log(USAGE);
    return;
  }
  const scenarios = positionals.length > 0 ? positionals.map(findScenario) : SCENARIOS;
  const options = {
    seconds: parseCount('seconds', values.seconds ?? DEFAULTS.seconds),
    rounds: parseCount('rounds', values.rounds ?? DEFAULTS.rounds),
  };

  const machine = await describeMachine();
  const results = [];
  for (const scenario of scenarios) {
    results.push({ name: scenario.name, rows: await runScenario(scenario, options) });
  }

  const names = positionals.map((name) => `${name} `).join('');
  console.log(`${formatTable(results)}\n`);
  console.log(
    `- Command: \`bench/run ${names}--seconds ${options.seconds} --rounds ${options.rounds}\``,
  );
  console.log(machine);
}

try {
  await main();
} catch (error) {
  progress(`error: ${messageOf(error)}`);
  process.exitCode = 2;
}
