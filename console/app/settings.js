// What the browser remembers. The key goes with the tab; the viewer's choices stay.

/**
 * A value that is kept in memory too, since a browser may refuse a page its storage.
 * @param {'localStorage' | 'sessionStorage'} storage
 * @param {string} name
 * @param {string} fallback
 */
function remembered(storage, name, fallback) {
  let value = fallback;
  try {
    value = window[storage].getItem(`lapse.${name}`) ?? fallback;
  } catch {
    // The fallback stands.
  }
  return {
    get: () => value,
    set(/** @type {string} */ chosen) {
      value = chosen;
      try {
        window[storage].setItem(`lapse.${name}`, chosen);
      } catch {
        // It lasts until the page is reloaded.
      }
    },
  };
}

export const settings = {
  key: remembered('sessionStorage', 'key', ''),
  namespace: remembered('sessionStorage', 'namespace', ''),
  language: remembered('localStorage', 'language', /^zh\b/.test(navigator.language) ? 'zh' : 'en'),
  theme: remembered('localStorage', 'theme', 'system'),
  /** The viewer's own name, which the server records with each change. */
  actor: remembered('localStorage', 'actor', ''),
  /** For a price that the server keeps without a currency. */
  currency: remembered('localStorage', 'currency', 'CNY'),
};
