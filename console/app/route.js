// Where the viewer is, as `#/section/id?query`: every view has an address to share or go back to.
import { at, withQuery } from './api.js';

/** @typedef {{ section: string, id: string, query: Record<string, string | undefined> }} Route */

/** @param {string} text */
function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // Typed by hand, with a bare percent sign.
  }
}

/** @returns {Route} */
export function currentRoute() {
  const [, section = '', id = '', query = ''] =
    /^#\/([^/?]*)\/?([^?]*)\??(.*)/.exec(location.hash) ?? [];
  return { section, id: decode(id), query: Object.fromEntries(new URLSearchParams(query)) };
}

/**
 * @param {string} section
 * @param {string} id
 */
export const addressOf = (section, id) => at`#/${section}/${id}`;

/**
 * The address of this view with part of its query changed. It starts from the first page.
 * @param {Record<string, string | null>} changes
 */
export const addressWith = (changes) =>
  withQuery(location.hash.split('?')[0] || '#/', {
    ...currentRoute().query,
    after: null,
    ...changes,
  });

/** Has the screen load its data now. */
export const refresh = () => window.dispatchEvent(new Event('lapse:refresh'));
