/* The engine's threads: a worker for each open store. It runs the batches of that store's
 * namespaces in turn, and sleeps until a job arrives or its timing wheel says that something is
 * due. It never waits to fill a batch: batches are as large as the requests that gathered during
 * the last commit. */
#ifndef LAPSE_ENGINE_ENGINE_H
#define LAPSE_ENGINE_ENGINE_H

#include "engine/space.h"

struct engine;

/* Tries a commit in every namespace before it returns. It fails if none succeeds, or if one fails
 * in a way that time will not mend; a database that is only down is waited for. The settings and
 * their stores are borrowed. NULL on failure. */
struct engine *engine_open(const struct space_settings *spaces, size_t count, struct error *error);

/* Every job must have been collected. */
void engine_close(struct engine *engine);

/* The rest may be called from any thread, and never block for long. */

/* Takes all of `jobs`. One for a database that is failing is finished at once. */
void engine_submit(struct engine *engine, struct list *jobs);

/* Adds the mailbox's finished jobs to `jobs`. */
void engine_collect(struct engine *engine, struct mailbox *mailbox, struct list *jobs);

/* If a submitted job is a long poll, have it finish soon. */
void engine_abandon(struct engine *engine, struct job *job);

struct space_report engine_report(struct engine *engine, size_t space);

/* A pause shows here before it is answered. Another node's shows after the next look at the head.
 */
bool engine_is_paused(struct engine *engine, size_t space, struct text subscription);

#endif
