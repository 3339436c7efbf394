/* The engine's threads: one worker for each open store. A worker runs the batches of that store's
 * namespaces in turn, and sleeps until a job arrives or a timer is due. It never waits to fill a
 * batch: a batch holds the jobs that arrived during the last commit.
 *
 * Invariants:
 * - A store and its namespaces are used by their worker's thread alone.
 * - One mutex guards the inboxes, mailboxes and reports. It is never held during I/O. */
#ifndef LAPSE_ENGINE_ENGINE_H
#define LAPSE_ENGINE_ENGINE_H

#include "engine/space.h"

struct engine;

/* Tries a commit in every namespace before it returns. Returns NULL if none succeeds, or if one
 * fails in a way that needs an operator; a database that is only down is retried later. The
 * settings and their stores are borrowed. */
struct engine *engine_open(const struct space_settings *spaces, size_t count, struct error *error);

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
