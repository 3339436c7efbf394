/* A source worker runs one watch or outbox. One thread keeps its lease and reports its health, and
 * so never waits for the shop's database. The others run the type's steps, each with a database of
 * its own.
 *
 * Invariants:
 * - A step begins only while this node's last claim succeeded, and the source is not paused.
 * - A thread's jobs are all back before it goes on. */
#ifndef LAPSE_SOURCE_WORKER_H
#define LAPSE_SOURCE_WORKER_H

#include "base/wakeup.h"
#include "engine/engine.h"
#include "source/source.h"

struct source_thread {
    struct source_worker *worker;
    struct database *database; /* NULL in the thread that keeps the lease. */
    bool is_resuming;          /* This is its first step since it was last out of work. */

    /* Private to the worker. */
    int64_t (*step)(struct source_thread *thread);
    uv_thread_t thread;
    bool has_started;
    struct wakeup wakeup;
    struct mailbox mailbox;
};

/* A type's own struct starts with this. */
struct source_worker {
    struct engine *engine;
    struct source *source;
    struct source_thread lease_thread, threads[SOURCE_THREADS_MAX];
    atomic_llong claimed_at_ms; /* The engine's time at the last claim. */
    uv_mutex_t mutex;           /* For the type's use too. It is never held during I/O. */

    /* Private to the worker. */
    char holder[17], host[UV_MAXHOSTNAMESIZE];
    bool is_alone;
    atomic_bool is_reading, stopping, has_drained;

    /* Under the mutex. */
    struct error error;
    bool has_new_error, has_failed_in_round, failing, is_yielding;
    int64_t next_log_ms;
};

/* `source` is borrowed. `is_alone` says that its namespace's store is not shared. The source's
 * record exists on return, unless the store is failing. NULL on failure. */
struct source_worker *source_worker_start(struct engine *engine, struct source *source,
                                          bool is_alone, struct error *error);

/* Tell it to stop, so that several can finish their steps at the same time. */
void source_worker_interrupt(struct source_worker *worker);

/* Wait for its steps to end, give up the lease, and free it. Call it before the engine closes. */
void source_worker_stop(struct source_worker *worker);

/* The rest is for the types' steps. */

/* False once a long step should end early. */
static inline bool source_is_reading(struct source_worker *worker)
{
    return atomic_load(&worker->is_reading) && !atomic_load(&worker->stopping);
}

/* Run `count` jobs, in order, which are `stride` bytes apart, and wait for them all. */
void source_run_jobs(struct source_thread *thread, struct job *first, size_t count, size_t stride);

/* Have a thread take a step now. */
void source_wake(struct source_thread *thread);

/* Log an error, and show it in the source's record. It must hold no secret. */
void source_fail(struct source_worker *worker, const char *format, ...) PRINTF_LIKE(2, 3);

/* End a round of reading. The source is failing if there has been an error since the last round
 * ended. If nothing at all could be read, another node may take the lease. */
void source_end_round(struct source_worker *worker, bool has_read);

#endif
