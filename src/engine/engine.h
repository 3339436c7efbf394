/* The engine's thread. It runs the batches of all namespaces on one store, in turn, and sleeps
 * until a job arrives or the timing wheel says that something is due. It never waits to fill a
 * batch: batches are as large as the requests that gathered during the last commit. */
#ifndef LAPSE_ENGINE_ENGINE_H
#define LAPSE_ENGINE_ENGINE_H

#include "engine/space.h"

struct engine;

/* Commits once in every namespace before it returns, so a store that cannot be served is refused
 * here. The store and the settings are borrowed. NULL on failure. */
struct engine *engine_open(struct store *store, const struct space_settings *spaces, size_t count,
                           struct error *error);

/* Every job must have been collected. */
void engine_close(struct engine *engine);

/* Submit one job, and block until it is finished. */
enum outcome engine_run(struct engine *engine, struct job *job);

/* The rest may be called from any thread, and never block for long. */

/* Takes all of `jobs`. */
void engine_submit(struct engine *engine, struct list *jobs);

/* Adds the mailbox's finished jobs to `jobs`. */
void engine_collect(struct engine *engine, struct mailbox *mailbox, struct list *jobs);

/* If a submitted job is a long poll, have it finish soon. */
void engine_abandon(struct engine *engine, struct job *job);

struct space_report engine_report(struct engine *engine, size_t space);

#endif
