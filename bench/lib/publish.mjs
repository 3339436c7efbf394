// Puts results into the docs, between the comments <!-- results: NAME --> and <!-- end -->.

import { readFileSync, writeFileSync } from 'node:fs';

import { drawChart } from './chart.mjs';

/** @import { Chart } from './scenario.mjs' */

const PAGES = ['docs/benchmarks.md', 'docs/why-not.md'];

/**
 * @param {string} name
 * @param {string} text
 * @param {Chart} [chart]
 */
export function publish(name, text, chart) {
  const opening = `<!-- results: ${name} -->`;
  const page = PAGES.find((path) => readFileSync(path, 'utf8').includes(opening));
  if (!page) {
    throw new Error(`no page has ${opening}`);
  }
  if (chart) {
    writeFileSync(`docs/images/${name}.svg`, drawChart(chart));
    text = `![${chart.title}](images/${name}.svg)\n\n${text}`;
  }
  const old = readFileSync(page, 'utf8');
  const start = old.indexOf(opening) + opening.length;
  const rest = old.slice(old.indexOf('<!-- end -->', start));
  writeFileSync(page, `${old.slice(0, start)}\n\n${text}\n\n${rest}`);
}
