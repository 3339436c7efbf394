#include "delivery/worker.h"

#include <stdlib.h>

#include "base/invariant.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/wakeup.h"
#include "engine/pull.h"

/* Leased ahead, so that the target does not wait for a commit between two sends. */
#define WAITING_MAX       1000
#define WAITING_BYTES_MAX (4 * MIB)

#define PROBE_GAP_MS_MIN 100 /* Between probes of a target that is down; it doubles. */
#define PROBE_GAP_MS_MAX 5000
#define BURST_US         20000 /* Unused rate is carried over for this long. */
#define POLL_MS          MINUTE_MS
#define DRAIN_MS         2000      /* For what is in flight at a stop. */
#define IDLE_MS_MAX      MINUTE_MS /* Firewalls drop idle connections without notice. */
#define LOG_GAP_MS       (10 * SECOND_MS)

struct message_queue {
    struct list messages;
    int64_t count;
    size_t bytes;
};

struct delivery_worker {
    struct engine *engine;
    const struct delivery_config *config;
    struct target *target;
    uv_thread_t thread;
    struct wakeup wakeup;
    struct mailbox mailbox;
    atomic_bool stopping;

    /* A message goes from `arrived` through `waiting`, `in_flight` and `finished` to `reported`.
     * While its job is in the engine, `arrived` or `reported` belongs to the engine's thread. */
    struct job pull_job, report_job;
    bool pulling, reporting;
    struct pull pull;
    delivery_vector deliveries;
    struct list arrived, finished, reported;
    struct message_queue waiting, risky; /* Messages that are likely to fail queue separately. */
    bool sent_risky;                     /* The last message sent was one of those. */
    struct message **in_flight;
    size_t in_flight_count;

    /* Results of the report job, which the engine's thread writes. */
    bool target_is_down, stream_began_failing;
    int64_t new_dead_letters;

    bool connected;
    int failed_rounds; /* Since the last success. */
    int64_t backoff_until_ms, next_send_us, used_at_ms, logged_at_ms;
};

static int64_t now_ms(void)
{
    return clock_steady_us() / 1000;
}

static struct message *message_of(struct list *link)
{
    return OWNER_OF(link, struct message, link);
}

static void free_messages(struct list *messages)
{
    for (struct list *link; (link = list_take(messages)) != NULL;) {
        free(message_of(link));
    }
}

/* On the engine's thread */

static enum outcome decide_pull(struct job *job, struct batch *batch)
{
    struct delivery_worker *worker = OWNER_OF(job, struct delivery_worker, pull_job);
    struct subscription *subscription;
    enum outcome outcome =
        delivery_queue_open(batch, worker->config->put.name, &subscription, &(struct verdict){0});

    worker->deliveries.count = 0;
    if (outcome == OUTCOME_OK) {
        outcome = pull_events(batch, subscription, worker->pull, &worker->deliveries);
        job->recheck_ms = pull_recheck_ms(batch, subscription);
    }
    return outcome;
}

static void make_messages(struct job *job, struct batch *batch)
{
    struct delivery_worker *worker = OWNER_OF(job, struct delivery_worker, pull_job);

    for (size_t i = 0; i < worker->deliveries.count; i++) {
        const struct delivery *delivery = &worker->deliveries.at[i];
        struct message *message =
            message_new(&delivery->event, worker->config->space_name,
                        (enum message_body)worker->config->body, &batch->scratch);
        message->lease = delivery->lease;
        message->is_risky = delivery->is_risky;
        list_append(&worker->arrived, &message->link);
    }
}

static enum outcome decide_report(struct job *job, struct batch *batch)
{
    struct delivery_worker *worker = OWNER_OF(job, struct delivery_worker, report_job);
    struct subscription *subscription;
    enum outcome outcome =
        delivery_queue_open(batch, worker->config->put.name, &subscription, &(struct verdict){0});
    VECTOR_OF(struct attempt) attempts = {0};

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    LIST_EACH (link, &worker->reported) {
        const struct message *message = message_of(link);
        *ARENA_PUSH(&batch->txn.arena, attempts) = (struct attempt){
            message->sequence, message->lease, message->result,
            .delay_ms = message->retry_after_ms > 0 ? message->retry_after_ms : ABSENT,
            .error = text_of(message->error)};
    }
    int64_t delivered = subscription->delivered, dead = subscription->dead;
    int64_t failing = stream_count_failing(subscription);
    delivery_queue_report(batch, subscription, attempts.at, attempts.count);

    worker->target_is_down = false;
    for (size_t i = 0; i < attempts.count; i++) {
        worker->target_is_down |= attempts.at[i].is_outage && subscription->delivered == delivered;
    }
    worker->new_dead_letters = subscription->dead - dead;
    worker->stream_began_failing = stream_count_failing(subscription) > failing;
    return OUTCOME_OK;
}

static void wake(struct mailbox *mailbox)
{
    wakeup_signal(&OWNER_OF(mailbox, struct delivery_worker, mailbox)->wakeup);
}

/* On the delivery worker's thread */

static struct message *take_first(struct message_queue *queue)
{
    struct message *message = message_of(list_take(&queue->messages));

    queue->count--;
    queue->bytes -= message->event.size;
    return message;
}

static bool has_waiting(const struct delivery_worker *worker)
{
    return worker->waiting.count > 0 || worker->risky.count > 0;
}

/* Give up the leases of the waiting messages that were leased before `before_ms`. They are reported
 * as PENDING, which does not count as an attempt. */
static void release_waiting(struct delivery_worker *worker, int64_t before_ms)
{
    struct message_queue *queues[] = {&worker->waiting, &worker->risky};

    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        while (queues[i]->count > 0 &&
               message_of(queues[i]->messages.next)->leased_at_ms < before_ms) {
            list_append(&worker->finished, &take_first(queues[i])->link);
        }
    }
}

static void delay_sending(struct delivery_worker *worker, int64_t delay_ms)
{
    worker->backoff_until_ms = MAX(worker->backoff_until_ms, now_ms() + delay_ms);
}

static void back_off(struct delivery_worker *worker)
{
    if (now_ms() >= worker->backoff_until_ms) {
        delay_sending(worker,
                      MIN(PROBE_GAP_MS_MIN << MIN(worker->failed_rounds, 16), PROBE_GAP_MS_MAX));
        worker->failed_rounds++;
    }
}

static void end_pull(struct delivery_worker *worker)
{
    int64_t leased_at_ms = now_ms();

    worker->pulling = false;
    if (worker->pull_job.outcome != OUTCOME_OK) {
        free_messages(&worker->arrived); /* Their leases may never have been committed. */
        delay_sending(worker, SECOND_MS);
    }
    for (struct list *link; (link = list_take(&worker->arrived)) != NULL;) {
        struct message *message = message_of(link);
        struct message_queue *queue = message->is_risky ? &worker->risky : &worker->waiting;
        message->leased_at_ms = leased_at_ms;
        list_append(&queue->messages, link);
        queue->count++;
        queue->bytes += message->event.size;
    }
}

/* If the report failed, the leases run out and the events are sent again. */
static void end_report(struct delivery_worker *worker)
{
    worker->reporting = false;
    free_messages(&worker->reported);
    if (worker->report_job.outcome != OUTCOME_OK) {
        return;
    }
    if (worker->stream_began_failing) {
        release_waiting(worker, NEVER); /* Messages leased ahead may be of that stream. */
    }
    if (worker->target_is_down) {
        back_off(worker);
    }
    if (worker->new_dead_letters > 0) {
        log_warn("subscription %s: %lld events became dead letters", worker->target->name,
                 (long long)worker->new_dead_letters);
    }
}

static void collect(struct delivery_worker *worker)
{
    struct list jobs;

    list_init(&jobs);
    engine_collect(worker->engine, &worker->mailbox, &jobs);
    for (struct list *link; (link = list_take(&jobs)) != NULL;) {
        (link == &worker->pull_job.link ? end_pull : end_report)(worker);
    }
}

/* How many events to have leased ahead. */
static int64_t lookahead(const struct delivery_worker *worker)
{
    int64_t rate = worker->config->rate;

    return rate > 0 ? MIN(rate / 4 + 1, WAITING_MAX) : WAITING_MAX;
}

/* How many events to lease now. */
static int64_t pull_size(const struct delivery_worker *worker)
{
    const struct message_queue *waiting = &worker->waiting;

    if (worker->pulling || now_ms() < worker->backoff_until_ms) {
        return 0;
    }
    if (worker->failed_rounds > 0) {
        return !has_waiting(worker) && worker->in_flight_count == 0 && !worker->reporting &&
               list_is_empty(&worker->finished);
    }
    bool low = waiting->count <= lookahead(worker) / 2 && waiting->bytes < WAITING_BYTES_MAX;
    return low ? lookahead(worker) - waiting->count : 0;
}

static void submit(struct delivery_worker *worker, int64_t pull_limit)
{
    struct job common = {.space = worker->config->space, .mailbox = &worker->mailbox};
    struct list jobs;

    list_init(&jobs);
    if (!worker->reporting && !list_is_empty(&worker->finished)) {
        worker->reporting = true;
        list_splice(&worker->reported, &worker->finished);
        worker->report_job = common;
        worker->report_job.decide = decide_report;
        list_append(&jobs, &worker->report_job.link);
    }
    if (pull_limit > 0) {
        INVARIANT(!worker->pulling);
        worker->pulling = true;
        worker->pull = (struct pull){
            .limit = pull_limit,
            /* Time to wait in the queue, to connect, and to be sent. */
            .lease_ms = 5 * worker->target->timeout_ms + 5 * SECOND_MS,
            .risky_max = worker->risky.bytes < WAITING_BYTES_MAX / 2 ? lookahead(worker) / 2 + 1
                                                                     : worker->risky.count,
            .probing = worker->failed_rounds > 0,
            .wanted = &worker->config->put.filter,
        };
        worker->pull_job = common;
        worker->pull_job.decide = decide_pull;
        worker->pull_job.describe = make_messages;
        worker->pull_job.wait_ms = POLL_MS;
        list_append(&jobs, &worker->pull_job.link);
    }
    if (!list_is_empty(&jobs)) {
        engine_submit(worker->engine, &jobs);
    }
}

/* Risky messages get every other turn, and at most half of the concurrency, since they may be slow
 * to fail. NULL if no message may be sent now. */
static struct message *take_next(struct delivery_worker *worker, int64_t *risky_in_flight)
{
    bool risky_may_go =
        worker->risky.count > 0 && *risky_in_flight < (worker->target->concurrency + 1) / 2;

    worker->sent_risky = risky_may_go && (!worker->sent_risky || worker->waiting.count == 0);
    if (worker->sent_risky) {
        ++*risky_in_flight;
        return take_first(&worker->risky);
    }
    return worker->waiting.count > 0 ? take_first(&worker->waiting) : NULL;
}

static void fill_in_flight(struct delivery_worker *worker)
{
    size_t in_flight_max = worker->failed_rounds > 0 ? 1 : (size_t)worker->target->concurrency;
    int64_t now_us = clock_steady_us(), rate = worker->config->rate, risky_in_flight = 0;

    if (worker->in_flight_count == 0 && now_us - worker->next_send_us > BURST_US) {
        worker->next_send_us = now_us;
    }
    worker->next_send_us = MAX(worker->next_send_us, now_us - BURST_US);
    for (size_t i = 0; i < worker->in_flight_count; i++) {
        risky_in_flight += worker->in_flight[i]->is_risky;
    }
    for (struct message *message; worker->in_flight_count < in_flight_max &&
                                  worker->next_send_us <= now_us &&
                                  (message = take_next(worker, &risky_in_flight)) != NULL;) {
        worker->in_flight[worker->in_flight_count++] = message;
        worker->next_send_us += rate > 0 ? (1000000 + rate - 1) / rate : 0;
    }
}

static void disconnect(struct delivery_worker *worker)
{
    if (worker->connected) {
        worker->target->driver->disconnect(worker->target);
        worker->connected = false;
    }
}

static void note_result(struct delivery_worker *worker, struct message *message)
{
    if (message->result == ATTEMPT_DELIVERED) {
        if (worker->failed_rounds > 1) {
            log_info("subscription %s: the target has recovered", worker->target->name);
        }
        worker->failed_rounds = 0;
        return;
    }
    if (now_ms() >= worker->logged_at_ms + LOG_GAP_MS) {
        worker->logged_at_ms = now_ms();
        log_warn("subscription %s: event %s: %s", worker->target->name, message->id.at,
                 message->error);
    }
    message->retry_after_ms = MIN(message->retry_after_ms, BACKOFF_MS_MAX);
    if (message->result == ATTEMPT_UNAVAILABLE) {
        delay_sending(worker, message->retry_after_ms);
    }
}

static bool is_paused(const struct delivery_worker *worker)
{
    return engine_is_paused(worker->engine, worker->config->space, worker->config->put.name);
}

/* Give up the leases of the messages in flight. */
static void release_in_flight(struct delivery_worker *worker)
{
    while (worker->in_flight_count > 0) {
        list_append(&worker->finished, &worker->in_flight[--worker->in_flight_count]->link);
    }
}

/* The same for those that the driver has not sent yet, and that were leased before `before_ms`. */
static void release_unsent(struct delivery_worker *worker, int64_t before_ms)
{
    size_t kept = 0;

    for (size_t i = 0; i < worker->in_flight_count; i++) {
        struct message *message = worker->in_flight[i];
        if (message->send_tag == 0 && message->leased_at_ms < before_ms) {
            list_append(&worker->finished, &message->link);
        } else {
            worker->in_flight[kept++] = message;
        }
    }
    worker->in_flight_count = kept;
}

static void send_in_flight(struct delivery_worker *worker)
{
    struct target *target = worker->target;
    struct error error = {""};
    size_t pending = 0;

    INVARIANT(worker->in_flight_count > 0 &&
              worker->in_flight_count <= (size_t)target->concurrency);
    if (worker->in_flight[0]->send_tag == 0 && now_ms() - worker->used_at_ms > IDLE_MS_MAX) {
        disconnect(worker);
    }
    worker->used_at_ms = now_ms();
    bool was_connected = worker->connected;
    bool ok = was_connected || target->driver->connect(target, &error);

    worker->connected = true; /* Even if it failed: the driver expects a disconnect. */
    if (ok && !was_connected && is_paused(worker)) {
        release_in_flight(worker); /* The subscription was paused while we connected. */
        return;
    }
    if (!ok ||
        !target->driver->deliver(target, worker->in_flight, worker->in_flight_count, &error)) {
        disconnect(worker);
    }
    for (size_t i = 0; i < worker->in_flight_count; i++) {
        struct message *message = worker->in_flight[i];
        if (message->result == ATTEMPT_PENDING && worker->connected) {
            worker->in_flight[pending++] = message;
            continue;
        }
        if (message->result == ATTEMPT_PENDING) {
            message_fail(message, ATTEMPT_UNAVAILABLE, "%s", error.message);
        }
        note_result(worker, message);
        list_append(&worker->finished, &message->link);
    }
    worker->in_flight_count = pending;
    if (!worker->connected) {
        back_off(worker);
    }
}

static void sleep_until_needed(struct delivery_worker *worker)
{
    int64_t now_us = clock_steady_us(), wake_us = now_us + POLL_MS * 1000;

    if (worker->backoff_until_ms * 1000 > now_us) {
        wake_us = worker->backoff_until_ms * 1000;
    } else if (has_waiting(worker)) {
        wake_us = worker->next_send_us;
    } else if (pull_size(worker) > 0) {
        return;
    }
    wakeup_wait(&worker->wakeup, wake_us - now_us);
}

static void drain(struct delivery_worker *worker)
{
    for (int64_t until_ms = now_ms() + DRAIN_MS;
         worker->in_flight_count > 0 && now_ms() < until_ms;) {
        send_in_flight(worker);
    }
    disconnect(worker);
    release_in_flight(worker);
    if (worker->pulling) {
        engine_abandon(worker->engine, &worker->pull_job);
    }
    for (;;) {
        collect(worker);
        release_waiting(worker, NEVER);
        submit(worker, 0);
        if (!worker->pulling && !worker->reporting) {
            return;
        }
        wakeup_wait(&worker->wakeup, POLL_MS * 1000);
    }
}

static void run(void *argument)
{
    struct delivery_worker *worker = argument;

    while (!atomic_load(&worker->stopping)) {
        collect(worker);
        bool halted = is_paused(worker) || now_ms() < worker->backoff_until_ms;
        release_waiting(worker, halted ? NEVER : now_ms() - worker->target->timeout_ms);
        release_unsent(worker, halted ? NEVER : now_ms() - 2 * worker->target->timeout_ms);
        fill_in_flight(worker);
        submit(worker, pull_size(worker));
        if (worker->in_flight_count > 0) {
            send_in_flight(worker);
        } else {
            sleep_until_needed(worker);
        }
    }
    drain(worker);
}

static void worker_free(struct delivery_worker *worker)
{
    wakeup_close(&worker->wakeup);
    free(worker->in_flight);
    free(worker);
}

struct delivery_worker *delivery_worker_start(struct engine *engine,
                                              const struct delivery_config *config,
                                              struct error *error)
{
    struct delivery_worker *worker = memory_new(sizeof *worker);

    worker->engine = engine;
    worker->config = config;
    worker->target = config->target;
    worker->in_flight = memory_new((size_t)config->target->concurrency * sizeof(struct message *));
    worker->logged_at_ms = -LOG_GAP_MS;
    wakeup_open(&worker->wakeup);
    mailbox_init(&worker->mailbox, wake);
    list_init(&worker->arrived);
    list_init(&worker->waiting.messages);
    list_init(&worker->risky.messages);
    list_init(&worker->finished);
    list_init(&worker->reported);

    int status = uv_thread_create(&worker->thread, run, worker);
    if (status != 0) {
        error_set(error, "cannot start subscription %s: %s", config->target->name,
                  uv_strerror(status));
        worker_free(worker);
        return NULL;
    }
    return worker;
}

void delivery_worker_interrupt(struct delivery_worker *worker)
{
    atomic_store(&worker->stopping, true);
    wakeup_signal(&worker->wakeup);
}

void delivery_worker_stop(struct delivery_worker *worker)
{
    delivery_worker_interrupt(worker);
    uv_thread_join(&worker->thread);
    worker_free(worker);
}
