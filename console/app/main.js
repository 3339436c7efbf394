// Starts the console, and joins the address, the session and the clock to what is drawn.
import { closeDialogs } from '../ui/dialog.js';
import { patch } from '../ui/dom.js';
import { entrance, frame, signInForm } from '../ui/frame.js';
import { failure } from '../ui/parts.js';
import { isProblem } from './api.js';
import { SECOND } from './format.js';
import { locale } from './language.js';
import { Pulse } from './pulse.js';
import { currentRoute } from './route.js';
import { screenAt } from './sections.js';
import { identify } from './session.js';
import { settings } from './settings.js';
import { Visit } from './visit.js';

const root = /** @type {HTMLElement} */ (document.getElementById('app'));

/** Null until the server has let us in. @type {Visit | null} */
let visit = null;

/** What is shown in its place. @type {() => import('./view.js').Content} */
let drawEntrance = () => null;

/** @type {import('../ui/frame.js').Controls} */
const controls = {
  choose(name, value) {
    settings[name].set(value);
    if (name === 'namespace') {
      history.replaceState(null, '', `#/${currentRoute().section}`); // Ids do not carry over.
      openScreen();
    }
    draw();
  },
  signOut,
};

function draw() {
  document.documentElement.lang = locale();
  document.documentElement.dataset.theme = settings.theme.get();
  document.title = visit ? `${visit.screen.title()} · lapse` : 'lapse';
  patch(root, visit ? frame(visit, controls) : entrance(drawEntrance(), controls));
}

function openScreen() {
  const namespace = settings.namespace.get();
  const pulse = visit?.pulse.namespace === namespace ? visit.pulse : new Pulse(namespace);
  const onChange = () => (isProblem(visit?.error, 'unauthorized') ? signOut() : draw());

  visit?.end();
  closeDialogs();
  visit = new Visit(screenAt(currentRoute(), pulse), pulse, onChange);
  visit.refresh();
}

/** @param {HashChangeEvent} event */
function navigate({ oldURL, newURL }) {
  if (!visit) {
    return;
  }
  openScreen();
  // After a change of filter, the old list and the focus stay until the new list has loaded.
  if (oldURL.split('?')[0] !== newURL.split('?')[0]) {
    draw();
    root.querySelector('main')?.focus({ preventScroll: true });
  }
  [window, root.querySelector('main')].forEach((scroller) => scroller?.scrollTo(0, 0));
}

/** @param {string} key */
async function signIn(key) {
  settings.key.set(key);
  try {
    await identify();
  } catch (error) {
    settings.key.set('');
    throw error;
  }
  openScreen();
  draw();
}

function signOut() {
  visit?.end();
  visit = null;
  settings.key.set('');
  closeDialogs();
  drawEntrance = () => signInForm(signIn);
  draw();
  root.querySelector('input')?.focus();
}

async function start() {
  try {
    await identify();
    openScreen();
  } catch (error) {
    if (isProblem(error, 'unauthorized')) {
      signOut();
      return;
    }
    drawEntrance = () => failure(error, start);
  }
  draw();
}

/** `/` goes to the search box, unless it is being typed. @param {KeyboardEvent} event */
function focusSearch(event) {
  const box = document.getElementById('search');
  if (event.key === '/' && box && !document.activeElement?.matches('input, select, dialog *')) {
    event.preventDefault();
    box.focus();
  }
}

addEventListener('hashchange', navigate);
addEventListener('keydown', focusSearch);
addEventListener('lapse:refresh', () => visit?.refresh());
addEventListener('visibilitychange', () => document.hidden || visit?.refresh());
setInterval(() => visit?.loaded && !document.hidden && draw(), SECOND); // For the countdowns.
draw();
start();
