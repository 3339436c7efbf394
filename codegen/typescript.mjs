// Writes the console's types, laid out as Prettier would.

import { fieldsOf, readModel } from './model.mjs';
import { names, typescript } from './overrides.mjs';
import { HEADER, docBlock, spaced } from './text.mjs';

/** @import { Enum, Shape, Type } from './model.mjs' */

const SCALARS = {
  string: 'string',
  integer: 'number',
  number: 'number',
  boolean: 'boolean',
  time: 'string',
  duration: 'string',
  data: 'unknown',
};

/** @param {any} api @returns {Record<string, string>} the text of each file, by its path */
export function typescriptFiles(api) {
  const { enums, shapes } = readModel(api, { names });
  const objects = [...shapes.values()].filter((shape) => fieldsOf(shape).length > 0);
  const blocks = [[`// ${HEADER}`], ...[...enums.values()].map(union), ...objects.map(object)];
  return { 'console/app/types.d.ts': `${spaced(blocks).join('\n')}\n` };
}

/** @param {string} name */
const typeName = (name) => typescript.typeNames[name] ?? name;

/** @param {string} text @param {string} indent */
const comment = (text, indent) => docBlock(text.replaceAll('*/', '*\\/'), indent);

/** @param {Type} type @returns {string} */
function typeOf(type) {
  if (type.kind === 'list') return `${typeOf(type.item)}[]`;
  if (type.kind === 'map') return `Record<string, ${typeOf(type.item)}>`;
  if (type.kind === 'enum' || type.kind === 'object') return typeName(type.name);
  return SCALARS[type.kind];
}

/** @param {Enum} of */
function union({ name, doc, values }) {
  const head = `export type ${typeName(name)} =`;
  const choices = values.map((value) => `'${value}'`);
  const layouts = [
    [`${head} ${choices.join(' | ')};`],
    [head, `  ${choices.join(' | ')};`],
    [head, ...`  | ${choices.join('\n  | ')};`.split('\n')],
  ];
  const fits = layouts.find((lines) => lines.every((line) => line.length <= 100));
  return [...comment(doc, ''), ...(fits ?? layouts[2])];
}

/** @param {Shape} shape */
function object(shape) {
  return [
    ...comment(shape.doc, ''),
    `export interface ${typeName(shape.name)} {`,
    ...fieldsOf(shape).flatMap(({ name, doc, type, required, nullable }) => {
      const key = /^[a-z_]\w*$/i.test(name) ? name : `'${name}'`;
      const orNull = nullable && type.kind !== 'data' ? ' | null' : '';
      return [...comment(doc, '  '), `  ${key}${required ? '' : '?'}: ${typeOf(type)}${orNull};`];
    }),
    '}',
  ];
}
