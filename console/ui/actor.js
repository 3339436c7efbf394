// The viewer's own name, which tells apart the people who share a key.
import { t } from '../app/language.js';
import { settings } from '../app/settings.js';
import { ask } from './dialog.js';
import { h } from './dom.js';
import { idField } from './fields.js';
import { button } from './parts.js';

function rename() {
  const name = idField(t('Your name (optional)'), { value: settings.actor.get() });
  ask({
    title: t('Your name'),
    text: t(
      'It is kept in this browser, and recorded with each change that you make. The server does not check it.',
    ),
    fields: name.node,
    confirm: t('Save'),
    async act() {
      const chosen = name.optional() ?? '';
      // With one of these, no request could be sent, or every change would be refused.
      if (/[\p{Cc}\p{Cs}]/u.test(chosen)) {
        name.refuse(t('Leave out tabs and other control characters.'));
      }
      settings.actor.set(chosen);
      return t(chosen ? 'Your name is saved.' : 'Your name is removed.');
    },
  });
}

export const actorControl = () =>
  h(
    'div',
    { class: 'key', 'data-key': 'actor' },
    h('bdi', { class: 'clipped' }, settings.actor.get() || t('No name given')),
    button(t('Your name'), rename, 'small'),
  );
