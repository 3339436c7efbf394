// Finding, moving and cancelling tasks.
import { at, call, find, list } from '../app/api.js';
import { dateTime } from '../app/format.js';
import { t } from '../app/language.js';
import { may } from '../app/session.js';
import { ask, show } from '../ui/dialog.js';
import { h } from '../ui/dom.js';
import { isId, timeField } from '../ui/fields.js';
import {
  button,
  code,
  empty,
  heading,
  json,
  noMatch,
  searchBox,
  tabs,
  time,
  timeLeft,
  toolbar,
} from '../ui/parts.js';
import { TASK_STATES, badge, choicesOf } from '../ui/states.js';
import { paged, sheet, table } from '../ui/table.js';

/** @import { Task } from '../app/types.js' */
/** @import { Page } from '../app/view.js' */

/** @param {Task} task */
function reschedule({ id, due_at }) {
  const due = timeField(t('Due'), due_at);
  ask({
    title: t('Reschedule task {id}', { id }),
    text: t('A time in the past makes it fire at once.'),
    fields: due.node,
    confirm: t('Reschedule'),
    async act() {
      await call('POST', at`/v1/tasks/${id}/reschedule`, {
        due_at: due.read(),
        expected_due_at: due_at,
      });
      return t('The task is now due on {time}.', { time: dateTime(due.read()) });
    },
  });
}

/** @param {Task} task */
const cancel = ({ id }) =>
  ask({
    title: t('Cancel task {id}?', { id }),
    text: t('It will never fire, and its ID cannot be used again. This cannot be undone.'),
    confirm: t('Cancel task'),
    danger: true,
    act: () => call('DELETE', at`/v1/tasks/${id}`).then(() => t('The task is cancelled.')),
  });

/** @param {Task} task */
const actions = (task) => [
  task.data !== null && button(t('Data'), () => show(task.id, json(task.data)), 'small'),
  may('write') &&
    task.state === 'scheduled' && [
      button(t('Reschedule'), () => reschedule(task), 'small'),
      button(t('Cancel task'), () => cancel(task), 'small'),
    ],
];

/** @param {Task} task */
const status = ({ state, due_at }) =>
  h(
    'span',
    { class: 'status' },
    badge(TASK_STATES, state),
    state === 'scheduled' && timeLeft(due_at),
  );

/** @param {Task[]} tasks */
const tasksTable = (tasks) =>
  table(tasks, (task) => task.id, [
    [t('Task'), (task) => code(task.id)],
    [t('State'), status],
    [t('Topic'), (task) => code(task.topic)],
    [t('Due'), (task) => time(task.due_at)],
    [t('Actions'), actions, 'buttons'],
  ]);

/**
 * The task with this id, or else those with this topic.
 * @param {string} text
 * @param {{ state?: string, after?: string }} query
 * @returns {Promise<Page<Task>>}
 */
async function search(text, query) {
  const task = await find(at`/v1/tasks/${text}`);
  if (task || !isId(text)) {
    return {
      items: task && (!query.state || task.state === query.state) ? [task] : [],
      next: null,
    };
  }
  return list('/v1/tasks', { ...query, topic: text });
}

/** @type {import('../app/sections.js').Opener} */
export const tasksScreen = ({ query: { q, state, after } }) => ({
  title: () => t('Tasks'),
  load: () => (q ? search(q, { state, after }) : list('/v1/tasks', { state, after })),
  draw: (page) => [
    heading(t('Tasks')),
    toolbar(
      searchBox(t('Task ID or topic')),
      tabs(t('State'), 'state', [['', t('All')], ...choicesOf(TASK_STATES)]),
    ),
    sheet(
      paged(
        page,
        tasksTable,
        q
          ? noMatch()
          : empty(
              'clock',
              t('No tasks here'),
              t('A task is a deadline with data, such as confirming receipt in 7 days.'),
              code('PUT /v1/tasks/{id}'),
            ),
      ),
    ),
  ],
});
