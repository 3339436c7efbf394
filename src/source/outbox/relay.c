#include "source/outbox/relay.h"

#include <inttypes.h>

#include "base/log.h"
#include "source/outbox/table.h"
#include "source/worker.h"

#define PAGE_ROWS_MIN 32
#define RETRY_MS      SECOND_MS
#define LOG_GAP_MS    (10 * SECOND_MS)

struct relay {
    struct source_worker worker;
    atomic_llong drained_at_ms;
    struct random random;
    size_t last_rows; /* Of the last page. */
    int64_t next_round_us, next_log_us;
};

struct row_job {
    struct job job;
    struct outbox_row row;
    const struct outbox_caller *caller;
    struct call *call;
    struct arena *arena;
};

static enum outcome make_call(struct txn *txn, struct outbox_row *row)
{
    struct row_job *job = OWNER_OF(row, struct row_job, row);

    return job->caller->decide(job->call, OWNER_OF(txn, struct batch, txn), &row->error);
}

static enum outcome decide_row(struct job *job, struct batch *batch)
{
    return outbox_apply(&batch->txn, &OWNER_OF(job, struct row_job, job)->row);
}

static void keep_error(struct job *job, struct batch *batch)
{
    struct row_job *row_job = OWNER_OF(job, struct row_job, job);

    (void)batch;
    row_job->row.error = arena_copy(row_job->arena, row_job->row.error);
}

static struct row_job *jobs_for(struct source_worker *worker, struct outbox_page *page)
{
    const struct outbox_config *config = (const struct outbox_config *)worker->source;
    struct row_job *jobs = ARENA_NEW(&page->arena, struct row_job, page->entries.count);

    for (size_t i = 0; i < page->entries.count; i++) {
        const struct outbox_entry *entry = &page->entries.at[i];
        jobs[i] = (struct row_job){{.decide = decide_row, .describe = keep_error},
                                   entry->row,
                                   config->caller,
                                   config->caller->decode(config, &entry->row, entry->body_bytes,
                                                          &((struct relay *)worker)->random,
                                                          &page->arena),
                                   &page->arena};
        jobs[i].row.outbox = text_of(config->source.name);
        jobs[i].row.previous = i > 0 ? &jobs[i - 1].row : NULL;
        jobs[i].row.call = make_call;
    }
    return jobs;
}

static void log_refusal(struct relay *relay, const struct outbox_row *row)
{
    if (outbox_is_refusal(row->status) && clock_steady_us() >= relay->next_log_us) {
        relay->next_log_us = clock_steady_us() + LOG_GAP_MS * 1000;
        log_warn("outbox %s: row %" PRId64 " was refused with %" PRId64
                 ". Refused rows stay in the table, with their `error`.",
                 relay->worker.source->name, row->id, row->status);
    }
}

/* Give each entry whose call is durable its status. Returns whether all have one. */
static bool make_calls(struct source_thread *thread, struct outbox_page *page)
{
    struct row_job *jobs = jobs_for(thread->worker, page);
    bool has_made_all = true;

    if (page->entries.count > 0) {
        source_run_jobs(thread, &jobs[0].job, page->entries.count, sizeof *jobs);
    }
    for (size_t i = 0; i < page->entries.count; i++) {
        struct outbox_row *row = &page->entries.at[i].row;
        row->status = jobs[i].job.outcome == OUTCOME_OK ? jobs[i].row.status : 0;
        row->error = jobs[i].row.error;
        has_made_all &= row->status != 0;
        log_refusal((struct relay *)thread->worker, row);
    }
    return has_made_all;
}

/* Rows past a page's size in bytes are read for nothing. Asking for at most twice as many as the
 * last page kept bounds that waste. */
static bool run_round(struct source_thread *thread, struct outbox_page *page)
{
    struct relay *relay = (struct relay *)thread->worker;
    struct outbox_table table = {((const struct outbox_config *)relay->worker.source)->table,
                                 thread->database};
    size_t rows_max = MIN(MAX(2 * relay->last_rows, PAGE_ROWS_MIN), OUTBOX_PAGE_ROWS_MAX);
    struct error error;

    bool has_read = outbox_table_read(&table, rows_max, page, &error);
    bool has_made_all = has_read && make_calls(thread, page);
    if (!has_read || !outbox_table_settle(&table, page, &error)) {
        source_fail(&relay->worker, "%s", error.message);
        has_made_all = false;
    } else if (!has_made_all) {
        source_fail(&relay->worker,
                    "lapse cannot make a row's call now, so it and later rows wait");
    }
    source_end_round(&relay->worker, has_read);
    relay->last_rows = page->entries.count;
    return has_made_all;
}

static int64_t relay_step(struct source_thread *thread)
{
    struct relay *relay = (struct relay *)thread->worker;
    int64_t every_ms = ((const struct outbox_config *)relay->worker.source)->every_ms;
    int64_t began_us = clock_steady_us(), began_at_ms = atomic_load(&relay->worker.claimed_at_ms);
    struct outbox_page page = {0};

    if (began_us < relay->next_round_us) {
        return relay->next_round_us;
    }
    if (!run_round(thread, &page)) {
        relay->next_round_us = clock_steady_us() + MAX(every_ms, RETRY_MS) * 1000;
    } else if (page.is_last) {
        atomic_store(&relay->drained_at_ms, began_at_ms);
        relay->next_round_us = began_us + every_ms * 1000;
    }
    arena_free(&page.arena);
    return relay->next_round_us;
}

static enum outcome claim(struct source_worker *worker, struct txn *txn, struct source_claim *claim,
                          struct verdict *verdict)
{
    struct outbox_claim with_drain = {*claim,
                                      atomic_load(&((struct relay *)worker)->drained_at_ms)};
    enum outcome outcome = outbox_claim(txn, &with_drain, verdict);

    *claim = with_drain.claim;
    if (outcome == OUTCOME_OK) {
        const struct outbox *outbox = (const struct outbox *)verdict->record;
        atomic_store(&worker->source->status.made, outbox->made);
        atomic_store(&worker->source->status.refused, outbox->refused);
    }
    return outcome;
}

static void open_relay(struct source_worker *worker)
{
    ((struct relay *)worker)->random = random_new();
}

const struct source_type outbox_type = {
    "outbox",
    sizeof(struct outbox_config),
    outbox_settings,
    outbox_configure,
    sizeof(struct relay),
    open_relay,
    .steps = {relay_step},
    .claim = claim,
};
