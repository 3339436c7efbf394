// Dialogs, and the word that follows them. Every change that the console makes goes through `ask`.
import { t } from '../app/language.js';
import { explain } from '../app/problems.js';
import { refresh } from '../app/route.js';
import { h } from './dom.js';
import { FieldMistake } from './fields.js';
import { icon } from './icons.js';
import { button, notice } from './parts.js';

/** @import { Content } from '../app/view.js' */

const TOAST_MS = 5000;

/** @param {string} message */
function toast(message) {
  const node = h('div', { class: 'toast' }, icon('check'), message);
  document.getElementById('toasts')?.replaceChildren(node);
  setTimeout(() => node.remove(), TOAST_MS);
}

/**
 * The browser keeps the focus inside it, closes it on Escape and gives the focus back.
 * @param {string} title
 * @param {Content} content
 */
function open(title, content) {
  const dialog = h('dialog', { 'aria-label': title }, h('h2', {}, title), content);
  dialog.onclose = () => dialog.remove();
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

export const closeDialogs = () => document.querySelectorAll('dialog').forEach((it) => it.close());

/**
 * @param {string} title
 * @param {Content} content
 */
export const show = (title, content) =>
  open(title, [content, h('footer', {}, button(t('Close'), closeDialogs))]);

/**
 * A form that is sent once at a time, and after a refusal says why and keeps what was typed.
 * @param {Content} content
 * @param {Content} buttons
 * @param {() => Promise<unknown>} send
 */
export function form(content, buttons, send) {
  const refusal = h('div', { role: 'alert' });
  const node = h('form', { novalidate: true }, content, refusal, h('footer', {}, buttons));
  node.onsubmit = async (event) => {
    event.preventDefault();
    if (node.ariaBusy) {
      return;
    }
    node.ariaBusy = 'true';
    refusal.replaceChildren();
    try {
      await send();
    } catch (error) {
      refusal.append(error instanceof FieldMistake ? '' : notice('bad', explain(error)));
    }
    node.ariaBusy = null;
  };
  return node;
}

/**
 * @typedef {object} Question
 * @property {string} title
 * @property {string} [text] What will follow.
 * @property {Content} [fields]
 * @property {string} confirm The label of the button.
 * @property {boolean} [danger] Whether it cannot be undone.
 * @property {() => Promise<string>} act Makes the change, and says what was done.
 */

/** @param {Question} question */
export function ask({ title, text, fields, confirm, danger, act }) {
  const buttons = [
    // A stray Enter must not do what cannot be undone.
    h('button', { type: 'button', autofocus: danger, onclick: closeDialogs }, t('Go back')),
    h('button', { class: danger ? 'danger' : 'primary' }, confirm),
  ];
  const send = async () => {
    toast(await act().finally(refresh));
    dialog.close();
  };
  const dialog = open(title, form([text && h('p', {}, text), fields], buttons, send));
  // Closing it while the change is on its way would hide a refusal.
  dialog.oncancel = (event) => dialog.querySelector('[aria-busy]') && event.preventDefault();
}
