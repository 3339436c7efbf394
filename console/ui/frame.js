// What surrounds a screen: the menu, the viewer's choices, and the way in.
import { count, zone } from '../app/format.js';
import { t } from '../app/language.js';
import { explain } from '../app/problems.js';
import { currentRoute, refresh } from '../app/route.js';
import { openSections, sectionAt } from '../app/sections.js';
import { identity, may } from '../app/session.js';
import { settings } from '../app/settings.js';
import { actorControl } from './actor.js';
import { form } from './dialog.js';
import { h } from './dom.js';
import { field } from './fields.js';
import { icon } from './icons.js';
import { button, failure, notice, picker } from './parts.js';

/** @import { Role } from '../app/types.js' */
/** @import { Content } from '../app/view.js' */
/** @import { Visit } from '../app/visit.js' */

/**
 * @typedef {object} Controls
 * @property {(name: 'language' | 'theme' | 'namespace', value: string) => void} choose
 * @property {() => void} signOut
 */

/** @type {Record<Role, import('../app/language.js').Phrase>} */
const ROLES = { read: 'Read-only key', write: 'Write key', admin: 'Admin key' };

const brand = () =>
  h('div', { class: 'brand' }, h('img', { src: 'console/assets/logo.svg', alt: '' }), 'lapse');

/** @param {Controls} controls */
const preferences = ({ choose }) =>
  h(
    'div',
    { class: 'preferences' },
    picker(
      t('Language'),
      [
        ['en', 'English'],
        ['zh', '简体中文'],
      ],
      settings.language.get(),
      (value) => choose('language', value),
    ),
    picker(
      t('Theme'),
      [
        ['system', t('Auto')],
        ['light', t('Light')],
        ['dark', t('Dark')],
      ],
      settings.theme.get(),
      (value) => choose('theme', value),
    ),
  );

/** @param {Controls} controls */
const namespaces = ({ choose }) =>
  identity.namespaces.length > 1
    ? picker(
        t('Namespace'),
        identity.namespaces.map((name) => [name, name]),
        settings.namespace.get(),
        (value) => choose('namespace', value),
      )
    : h('span', { class: 'namespace', title: t('Namespace') }, settings.namespace.get());

/** @param {Visit} visit */
function menu({ pulse }) {
  const current = sectionAt(currentRoute().section);
  const links = openSections().map((section) => {
    const alerts = section.alerts?.(pulse) ?? 0;
    return h(
      'a',
      { href: `#/${section.path}`, 'aria-current': section === current && 'page' },
      icon(section.icon),
      t(section.label),
      alerts > 0 && h('span', { class: 'alerts', title: t('Needs attention') }, count(alerts)),
    );
  });
  return h('nav', { class: 'menu', 'aria-label': t('Sections') }, links);
}

/** @param {Controls} controls */
const footer = (controls) =>
  h(
    'footer',
    { class: 'session' },
    may('write') && actorControl(),
    identity.key_required &&
      h(
        'div',
        { class: 'key' },
        t(ROLES[identity.role]),
        button(t('Sign out'), controls.signOut, 'small'),
      ),
    preferences(controls),
    h('small', {}, t('Times in {zone}', { zone: zone() })),
  );

const loading = () =>
  h(
    'div',
    { class: 'loading', role: 'status', 'aria-label': t('Loading') },
    h('i'),
    h('i'),
    h('i'),
  );

/** @param {Visit} visit */
function body({ screen, loaded, error }) {
  if (!loaded) {
    return error ? failure(error, refresh) : loading();
  }
  return [
    error !== null &&
      h(
        'div',
        { role: 'alert', 'data-key': 'stale' },
        notice('warn', h('strong', {}, t('What you see may be out of date.')), ' ', explain(error)),
      ),
    screen.draw(loaded.data),
  ];
}

/**
 * @param {Visit} visit
 * @param {Controls} controls
 */
export const frame = (visit, controls) =>
  h(
    'div',
    { class: 'frame', 'data-key': 'frame' },
    h(
      'button',
      { class: 'skip', onclick: () => document.querySelector('main')?.focus() },
      t('Skip to content'),
    ),
    h('header', { class: 'side' }, brand(), namespaces(controls), menu(visit)),
    h('main', { tabindex: -1 }, body(visit)),
    footer(controls),
  );

/**
 * @param {Content} content
 * @param {Controls} controls
 */
export const entrance = (content, controls) =>
  h('main', { class: 'entrance' }, brand(), content ?? loading(), preferences(controls));

/**
 * The form holds on to its own nodes, so its key has it replaced rather than patched.
 * @param {(key: string) => Promise<void>} signIn
 */
export function signInForm(signIn) {
  const hint = t('It is kept in this tab until you close it or sign out.');
  const key = field(
    t('API key'),
    { type: 'password', hint },
    // Anything else could not be sent as a header.
    (text, refuse) =>
      /^[ -~]+$/.test(text) ? text : refuse(t('The server does not know this API key.')),
  );
  const content = [h('h1', {}, t('Sign in to the console')), key.node];
  const submit = h('button', { class: 'primary' }, t('Sign in'));
  return h(
    'section',
    { class: 'card', 'data-key': key.input.id },
    form(content, submit, () => signIn(key.read())),
  );
}
