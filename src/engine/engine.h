/* The engine's threads: one worker for each open store. A worker runs the batches of that store's
 * namespaces in turn, and sleeps until a job arrives or a timer is due. It never waits to fill a
 * batch: a batch holds the jobs that arrived during the last commit.
 *
 * Invariants:
 * - A store and its namespaces are used by their worker's thread alone.
 * - One mutex guards the inboxes, mailboxes and reports. It is never held during I/O.
 * - A namespace keeps its index from when it is added until it is removed. */
#ifndef LAPSE_ENGINE_ENGINE_H
#define LAPSE_ENGINE_ENGINE_H

#include "engine/space.h"

#define SPACES_MAX 256

/* While one set of namespaces replaces another, each has indexes of its own. */
#define SPACE_INDEXES_MAX (2 * (size_t)SPACES_MAX)

struct engine;

/* In a list of namespaces by index, one that has no name is a gap. */
static inline bool space_is_declared(const struct space_settings *spaces, size_t count,
                                     size_t index)
{
    return index < count && spaces[index].name.at != NULL;
}

/* The next five wait for the stores, and are for one thread at a time. They copy the settings, and
 * borrow each store until its last namespace is removed; an embedded one, until engine_close(). */

/* Tries a commit in every namespace before it returns. Returns NULL if none succeeds, or if one
 * fails in a way that needs an operator; a database that is only down is retried later. `spaces`
 * has no gap. */
struct engine *engine_open(const struct space_settings *spaces, size_t count, struct error *error);

/* Add those whose indexes are not in use, and commit in each. If any fails, the caller is to remove
 * them all again. */
bool engine_add_spaces(struct engine *engine, const struct space_settings *spaces, size_t count,
                       struct error *error);

/* Give these settings to the namespaces at their indexes, and check in those that differ. If a
 * store is failing, its check-in is in the first batch that succeeds, ahead of any job. */
void engine_update_spaces(struct engine *engine, const struct space_settings *spaces, size_t count);

/* Remove the namespaces at every other index. No more jobs may be submitted for them. Those in the
 * engine are finished first, and their long polls ended. Their data stays. */
void engine_remove_other_spaces(struct engine *engine, const struct space_settings *spaces,
                                size_t count);

/* Every job must have been collected. */
void engine_close(struct engine *engine);

/* The rest may be called from any thread, and never block for long. */

/* Empties `jobs`. A job for a failing database comes back at once, as STORE_UNAVAILABLE. */
void engine_submit(struct engine *engine, struct list *jobs);

/* Adds the mailbox's finished jobs to `jobs`. */
void engine_collect(struct engine *engine, struct mailbox *mailbox, struct list *jobs);

/* End a long poll's wait early. The job still comes back through its mailbox. */
void engine_abandon(struct engine *engine, struct job *job);

struct space_report engine_report(struct engine *engine, size_t space);

/* True before the reply to this node's pause is sent, and after the next check of the head for
 * another node's. */
bool engine_is_paused(struct engine *engine, size_t space, struct text subscription);

#endif
