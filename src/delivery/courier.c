#include "delivery/courier.h"

#include <stdlib.h>

#include "base/bell.h"
#include "base/log.h"
#include "base/memory.h"
#include "engine/pull.h"

/* Leased ahead, so that the target does not wait for a commit between two sends. */
#define WAITING_MAX       1000
#define WAITING_BYTES_MAX (4 * MIB)

#define QUIET_MS_MIN 100 /* Between probes of a target that is down; it doubles. */
#define QUIET_MS_MAX 5000
#define BURST_US     20000 /* How much unused rate may be made up for. */
#define POLL_MS      MINUTE_MS
#define GOODBYE_MS   2000      /* For what is in flight at a stop. */
#define IDLE_MS_MAX  MINUTE_MS /* Servers and firewalls drop idle connections, often in silence. */
#define LOG_GAP_MS   (10 * SECOND_MS)

struct parcel_queue {
    struct list parcels;
    int64_t count;
    size_t bytes;
};

struct courier {
    struct engine *engine;
    const struct plan *plan;
    struct target *target;
    uv_thread_t thread;
    struct bell bell;
    struct mailbox mailbox;
    atomic_bool stopping;

    /* A parcel goes from `arrived` through `waiting`, `flight` and `finished` to `reported`. While
     * a job is out, its list is the engine's. */
    struct job pull_job, report_job;
    bool pulling, reporting;
    struct pull pull;
    delivery_vector deliveries;
    struct list arrived, finished, reported;
    struct parcel_queue waiting, suspects; /* Those that are likely to fail wait apart. */
    bool sent_suspect;                     /* Last time. */
    struct parcel **flight;
    size_t flight_count;

    /* What the last report showed. These too are the engine's while it is out. */
    bool target_to_blame, stream_went_bad;
    int64_t buried;

    bool connected;
    int strikes; /* Rounds of failure since the last success. */
    int64_t quiet_until_ms, next_send_us, used_at_ms, logged_at_ms;
};

static int64_t now_ms(void)
{
    return clock_steady_us() / 1000;
}

static struct parcel *parcel_of(struct list *link)
{
    return OWNER_OF(link, struct parcel, link);
}

static void free_parcels(struct list *parcels)
{
    for (struct list *link; (link = list_take(parcels)) != NULL;) {
        free(parcel_of(link));
    }
}

/* On the engine's thread */

static enum outcome decide_pull(struct job *job, struct batch *batch)
{
    struct courier *courier = OWNER_OF(job, struct courier, pull_job);
    struct subscription *subscription;
    enum outcome outcome =
        outbox_open(batch, courier->plan->put.name, &subscription, &(struct verdict){0});

    courier->deliveries.count = 0;
    if (outcome == OUTCOME_OK) {
        outcome = pull_events(batch, subscription, courier->pull, &courier->deliveries);
        job->recheck_ms = pull_recheck_ms(batch, subscription);
    }
    return outcome;
}

static void wrap_parcels(struct job *job, struct batch *batch)
{
    struct courier *courier = OWNER_OF(job, struct courier, pull_job);

    for (size_t i = 0; i < courier->deliveries.count; i++) {
        const struct delivery *delivery = &courier->deliveries.at[i];
        struct parcel *parcel = parcel_new(&delivery->event, courier->plan->space_name,
                                           (enum parcel_body)courier->plan->body, &batch->scratch);
        parcel->lease = delivery->lease;
        parcel->is_suspect = delivery->is_suspect;
        list_append(&courier->arrived, &parcel->link);
    }
}

static enum outcome decide_report(struct job *job, struct batch *batch)
{
    struct courier *courier = OWNER_OF(job, struct courier, report_job);
    struct subscription *subscription;
    enum outcome outcome =
        outbox_open(batch, courier->plan->put.name, &subscription, &(struct verdict){0});
    VECTOR_OF(struct attempt) attempts = {0};

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    LIST_EACH (link, &courier->reported) {
        const struct parcel *parcel = parcel_of(link);
        *ARENA_PUSH(&batch->ledger.arena, attempts) = (struct attempt){
            parcel->sequence, parcel->lease, parcel->result,
            .delay_ms = parcel->retry_after_ms > 0 ? parcel->retry_after_ms : ABSENT,
            .error = text_of(parcel->error)};
    }
    int64_t delivered = subscription->delivered, dead = subscription->dead;
    int64_t failing = stream_count_failing(subscription);
    outbox_report(batch, subscription, attempts.at, attempts.count);

    courier->target_to_blame = false;
    for (size_t i = 0; i < attempts.count; i++) {
        courier->target_to_blame |=
            attempts.at[i].is_outage && subscription->delivered == delivered;
    }
    courier->buried = subscription->dead - dead;
    courier->stream_went_bad = stream_count_failing(subscription) > failing;
    return OUTCOME_OK;
}

static void ring(struct mailbox *mailbox)
{
    bell_ring(&OWNER_OF(mailbox, struct courier, mailbox)->bell);
}

/* On the courier's thread */

static struct parcel *take_first(struct parcel_queue *queue)
{
    struct parcel *parcel = parcel_of(list_take(&queue->parcels));

    queue->count--;
    queue->bytes -= parcel->event.size;
    return parcel;
}

static bool has_waiting(const struct courier *courier)
{
    return courier->waiting.count > 0 || courier->suspects.count > 0;
}

/* Report as untried the parcels that were leased before `taken_by_ms`. */
static void hand_back(struct courier *courier, int64_t taken_by_ms)
{
    struct parcel_queue *queues[] = {&courier->waiting, &courier->suspects};

    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        while (queues[i]->count > 0 &&
               parcel_of(queues[i]->parcels.next)->taken_at_ms < taken_by_ms) {
            list_append(&courier->finished, &take_first(queues[i])->link);
        }
    }
}

static void keep_quiet(struct courier *courier, int64_t quiet_ms)
{
    courier->quiet_until_ms = MAX(courier->quiet_until_ms, now_ms() + quiet_ms);
}

static void back_off(struct courier *courier)
{
    if (now_ms() >= courier->quiet_until_ms) {
        keep_quiet(courier, MIN(QUIET_MS_MIN << MIN(courier->strikes, 16), QUIET_MS_MAX));
        courier->strikes++;
    }
}

static void end_pull(struct courier *courier)
{
    int64_t taken_at_ms = now_ms();

    courier->pulling = false;
    if (courier->pull_job.outcome != OUTCOME_OK) {
        free_parcels(&courier->arrived); /* Their leases may never have been committed. */
        keep_quiet(courier, SECOND_MS);
    }
    for (struct list *link; (link = list_take(&courier->arrived)) != NULL;) {
        struct parcel *parcel = parcel_of(link);
        struct parcel_queue *queue = parcel->is_suspect ? &courier->suspects : &courier->waiting;
        parcel->taken_at_ms = taken_at_ms;
        list_append(&queue->parcels, link);
        queue->count++;
        queue->bytes += parcel->event.size;
    }
}

/* If the report failed, the leases run out and the events are sent again. */
static void end_report(struct courier *courier)
{
    courier->reporting = false;
    free_parcels(&courier->reported);
    if (courier->report_job.outcome != OUTCOME_OK) {
        return;
    }
    if (courier->stream_went_bad) {
        hand_back(courier, NEVER); /* What was leased ahead may be more of the same. */
    }
    if (courier->target_to_blame) {
        back_off(courier);
    }
    if (courier->buried > 0) {
        log_warn("subscription %s: %lld events became dead letters", courier->target->name,
                 (long long)courier->buried);
    }
}

static void collect(struct courier *courier)
{
    struct list jobs;

    list_init(&jobs);
    engine_collect(courier->engine, &courier->mailbox, &jobs);
    for (struct list *link; (link = list_take(&jobs)) != NULL;) {
        (link == &courier->pull_job.link ? end_pull : end_report)(courier);
    }
}

/* How many events to have leased ahead. */
static int64_t lead_of(const struct courier *courier)
{
    int64_t rate = courier->plan->rate;

    return rate > 0 ? MIN(rate / 4 + 1, WAITING_MAX) : WAITING_MAX;
}

/* How many events to lease now. */
static int64_t appetite(const struct courier *courier)
{
    const struct parcel_queue *waiting = &courier->waiting;

    if (courier->pulling || now_ms() < courier->quiet_until_ms) {
        return 0;
    }
    if (courier->strikes > 0) {
        return !has_waiting(courier) && courier->flight_count == 0 && !courier->reporting &&
               list_is_empty(&courier->finished);
    }
    bool low = waiting->count <= lead_of(courier) / 2 && waiting->bytes < WAITING_BYTES_MAX;
    return low ? lead_of(courier) - waiting->count : 0;
}

static void submit(struct courier *courier, int64_t pull_limit)
{
    struct job common = {.space = courier->plan->space, .mailbox = &courier->mailbox};
    struct list jobs;

    list_init(&jobs);
    if (!courier->reporting && !list_is_empty(&courier->finished)) {
        courier->reporting = true;
        list_splice(&courier->reported, &courier->finished);
        courier->report_job = common;
        courier->report_job.decide = decide_report;
        list_append(&jobs, &courier->report_job.link);
    }
    if (pull_limit > 0) {
        courier->pulling = true;
        courier->pull = (struct pull){
            .limit = pull_limit,
            /* Time to wait its turn, to connect, and to be sent. */
            .lease_ms = 5 * courier->target->timeout_ms + 5 * SECOND_MS,
            .suspects_max = courier->suspects.bytes < WAITING_BYTES_MAX / 2
                                ? lead_of(courier) / 2 + 1
                                : courier->suspects.count,
            .probing = courier->strikes > 0,
            .wanted = &courier->plan->put.filter,
        };
        courier->pull_job = common;
        courier->pull_job.decide = decide_pull;
        courier->pull_job.describe = wrap_parcels;
        courier->pull_job.wait_ms = POLL_MS;
        list_append(&jobs, &courier->pull_job.link);
    }
    if (!list_is_empty(&jobs)) {
        engine_submit(courier->engine, &jobs);
    }
}

/* Suspects get every other turn, and at most half of the flight, since they may be slow to fail.
 * NULL if no parcel may go now. */
static struct parcel *take_next(struct courier *courier, int64_t *suspects_flying)
{
    bool suspect_may_go =
        courier->suspects.count > 0 && *suspects_flying < (courier->target->concurrency + 1) / 2;

    courier->sent_suspect =
        suspect_may_go && (!courier->sent_suspect || courier->waiting.count == 0);
    if (courier->sent_suspect) {
        ++*suspects_flying;
        return take_first(&courier->suspects);
    }
    return courier->waiting.count > 0 ? take_first(&courier->waiting) : NULL;
}

static void fill_flight(struct courier *courier)
{
    size_t flight_max = courier->strikes > 0 ? 1 : (size_t)courier->target->concurrency;
    int64_t now_us = clock_steady_us(), rate = courier->plan->rate, suspects_flying = 0;

    if (courier->flight_count == 0 && now_us - courier->next_send_us > BURST_US) {
        courier->next_send_us = now_us;
    }
    courier->next_send_us = MAX(courier->next_send_us, now_us - BURST_US);
    for (size_t i = 0; i < courier->flight_count; i++) {
        suspects_flying += courier->flight[i]->is_suspect;
    }
    for (struct parcel *parcel; courier->flight_count < flight_max &&
                                courier->next_send_us <= now_us &&
                                (parcel = take_next(courier, &suspects_flying)) != NULL;) {
        courier->flight[courier->flight_count++] = parcel;
        courier->next_send_us += rate > 0 ? (1000000 + rate - 1) / rate : 0;
    }
}

static void disconnect(struct courier *courier)
{
    if (courier->connected) {
        courier->target->driver->disconnect(courier->target);
        courier->connected = false;
    }
}

static void note_result(struct courier *courier, struct parcel *parcel)
{
    if (parcel->result == ATTEMPT_DELIVERED) {
        if (courier->strikes > 1) {
            log_info("subscription %s: the target has recovered", courier->target->name);
        }
        courier->strikes = 0;
        return;
    }
    if (now_ms() >= courier->logged_at_ms + LOG_GAP_MS) {
        courier->logged_at_ms = now_ms();
        log_warn("subscription %s: event %s: %s", courier->target->name, parcel->id.at,
                 parcel->error);
    }
    parcel->retry_after_ms = MIN(parcel->retry_after_ms, BACKOFF_MS_MAX);
    if (parcel->result == ATTEMPT_UNAVAILABLE) {
        keep_quiet(courier, parcel->retry_after_ms);
    }
}

static bool is_paused(const struct courier *courier)
{
    return engine_is_paused(courier->engine, courier->plan->space, courier->plan->put.name);
}

/* Report the parcels of the flight as untried. */
static void abandon_flight(struct courier *courier)
{
    while (courier->flight_count > 0) {
        list_append(&courier->finished, &courier->flight[--courier->flight_count]->link);
    }
}

static void send_flight(struct courier *courier)
{
    struct target *target = courier->target;
    struct error error = {""};
    size_t still_flying = 0;

    if (courier->flight[0]->number == 0 && now_ms() - courier->used_at_ms > IDLE_MS_MAX) {
        disconnect(courier);
    }
    courier->used_at_ms = now_ms();
    bool was_connected = courier->connected;
    bool sound = was_connected || target->driver->connect(target, &error);

    courier->connected = true;
    if (sound && !was_connected && is_paused(courier)) {
        abandon_flight(courier); /* Connecting takes long enough for a pause to have come. */
        return;
    }
    if (!sound ||
        !target->driver->deliver(target, courier->flight, courier->flight_count, &error)) {
        disconnect(courier);
    }
    for (size_t i = 0; i < courier->flight_count; i++) {
        struct parcel *parcel = courier->flight[i];
        if (parcel->result == ATTEMPT_PENDING && courier->connected) {
            courier->flight[still_flying++] = parcel;
            continue;
        }
        if (parcel->result == ATTEMPT_PENDING) {
            parcel_fail(parcel, ATTEMPT_UNAVAILABLE, "%s", error.message);
        }
        note_result(courier, parcel);
        list_append(&courier->finished, &parcel->link);
    }
    courier->flight_count = still_flying;
    if (!courier->connected) {
        back_off(courier);
    }
}

static void rest(struct courier *courier)
{
    int64_t now_us = clock_steady_us(), wake_us = now_us + POLL_MS * 1000;

    if (courier->quiet_until_ms * 1000 > now_us) {
        wake_us = courier->quiet_until_ms * 1000;
    } else if (has_waiting(courier)) {
        wake_us = courier->next_send_us;
    } else if (appetite(courier) > 0) {
        return;
    }
    bell_wait(&courier->bell, wake_us - now_us);
}

static void wind_down(struct courier *courier)
{
    for (int64_t until_ms = now_ms() + GOODBYE_MS;
         courier->flight_count > 0 && now_ms() < until_ms;) {
        send_flight(courier);
    }
    disconnect(courier);
    abandon_flight(courier);
    if (courier->pulling) {
        engine_abandon(courier->engine, &courier->pull_job);
    }
    for (;;) {
        collect(courier);
        hand_back(courier, NEVER);
        submit(courier, 0);
        if (!courier->pulling && !courier->reporting) {
            return;
        }
        bell_wait(&courier->bell, POLL_MS * 1000);
    }
}

static void run(void *argument)
{
    struct courier *courier = argument;

    while (!atomic_load(&courier->stopping)) {
        collect(courier);
        bool halted = is_paused(courier) || now_ms() < courier->quiet_until_ms;
        hand_back(courier, halted ? NEVER : now_ms() - courier->target->timeout_ms);
        fill_flight(courier);
        submit(courier, appetite(courier));
        if (courier->flight_count > 0) {
            send_flight(courier);
        } else {
            rest(courier);
        }
    }
    wind_down(courier);
}

static void release(struct courier *courier)
{
    bell_close(&courier->bell);
    free(courier->flight);
    free(courier);
}

struct courier *courier_start(struct engine *engine, const struct plan *plan, struct error *error)
{
    struct courier *courier = memory_new(sizeof *courier);

    courier->engine = engine;
    courier->plan = plan;
    courier->target = plan->target;
    courier->flight = memory_new((size_t)plan->target->concurrency * sizeof(struct parcel *));
    courier->logged_at_ms = -LOG_GAP_MS;
    bell_open(&courier->bell);
    mailbox_init(&courier->mailbox, ring);
    list_init(&courier->arrived);
    list_init(&courier->waiting.parcels);
    list_init(&courier->suspects.parcels);
    list_init(&courier->finished);
    list_init(&courier->reported);

    int status = uv_thread_create(&courier->thread, run, courier);
    if (status != 0) {
        error_set(error, "cannot start subscription %s: %s", plan->target->name,
                  uv_strerror(status));
        release(courier);
        return NULL;
    }
    return courier;
}

void courier_stop(struct courier *courier)
{
    atomic_store(&courier->stopping, true);
    bell_ring(&courier->bell);
}

void courier_free(struct courier *courier)
{
    uv_thread_join(&courier->thread);
    release(courier);
}
