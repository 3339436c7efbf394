// JSON that keeps the digits of every number. A shop's `data` may hold a 64-bit id, which
// JSON.parse would round: on the screen, and in the store once a sale is edited.

/** Random hexadecimal digits. `crypto.randomUUID` is missing from a page served by plain HTTP. */
export const randomId = () =>
  [...crypto.getRandomValues(new Uint32Array(3))]
    .map((word) => word.toString(16).padStart(8, '0'))
    .join('');

/** A number that would change travels as a string with this prefix, which no data can foresee. */
const MARK = randomId();
const MARKED = new RegExp(`"${MARK}([^"]+)"`, 'g');
const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** @param {string} token */
const protect = (token) =>
  token.startsWith('"') || String(Number(token)) === token ? token : `"${MARK}${token}"`;

/** @param {string} text */
export const parse = (text) => JSON.parse(text.replace(STRING_OR_NUMBER, protect));

/**
 * @param {unknown} value
 * @param {number} [indent]
 */
export const stringify = (value, indent) =>
  JSON.stringify(value, null, indent).replace(MARKED, '$1');
