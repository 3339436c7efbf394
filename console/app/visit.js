// Keeps one screen up to date for as long as the viewer stays on it.
import { SECOND } from './format.js';

/** @import { Screen } from './view.js' */
/** @import { Pulse } from './pulse.js' */

const REFRESH_MS = 2 * SECOND;
const REFRESH_MS_MAX = 30 * SECOND;

/** After a slow load, rest this many times as long: a busy server has buyers to serve. */
const REST_RATIO = 4;

export class Visit {
  #timer = 0;
  #loading = false;
  #wanted = false;
  #ended = false;
  #onChange;

  /** What the last good load gave. @type {{ data: unknown } | null} */
  loaded = null;
  /** Why the last load failed, if it did. @type {unknown} */
  error = null;

  /**
   * @param {Screen<any>} screen
   * @param {Pulse} pulse
   * @param {() => void} onChange
   */
  constructor(screen, pulse, onChange) {
    this.screen = screen;
    this.pulse = pulse;
    this.#onChange = onChange;
  }

  /** Loads now, or straight after a load that began too early to see what has just changed. */
  async refresh() {
    this.#wanted = this.#loading;
    if (this.#loading || this.#ended) {
      return;
    }
    clearTimeout(this.#timer);
    const startedMs = performance.now();
    await this.#load();
    if (this.#ended) {
      return;
    }
    const restMs = Math.max(REFRESH_MS, REST_RATIO * (performance.now() - startedMs));
    const delayMs = this.#wanted ? 0 : Math.min(restMs, REFRESH_MS_MAX);
    this.#timer = setTimeout(() => document.hidden || this.refresh(), delayMs);
    this.#onChange();
  }

  end() {
    this.#ended = true;
    clearTimeout(this.#timer);
  }

  async #load() {
    this.#loading = true;
    try {
      await this.pulse.read();
      this.loaded = { data: await this.screen.load() };
      this.error = null;
    } catch (error) {
      this.error = error;
    }
    this.#loading = false;
  }
}
