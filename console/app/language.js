// The console's two languages. English is written in place, and is the key to the Chinese; the
// type checker refuses a phrase that has no translation.
import { chinese } from './chinese.js';
import { settings } from './settings.js';

/** @typedef {keyof typeof chinese} Phrase */

export const isChinese = () => settings.language.get() === 'zh';

/** English follows the browser's region, which decides the order of day and month. */
export function locale() {
  if (isChinese()) {
    return 'zh-CN';
  }
  return /^en(-[A-Z]{2})?$/.test(navigator.language) ? navigator.language : 'en';
}

/**
 * @param {Phrase} phrase
 * @param {Record<string, string>} values For each `{name}` in it.
 */
export const t = (phrase, values = {}) =>
  (isChinese() ? chinese[phrase] : phrase).replace(/\{(\w+)\}/g, (_, name) => values[name]);
