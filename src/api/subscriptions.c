/* /v1/subscriptions: making and steering them. What workers call is in workers.c. */
#include "api/routes.h"
#include "core/subscription/subscription.h"
#include "core/txn/limits.h"
#include "engine/delivery_queue.h"
#include "engine/render.h"

static const struct field put_fields[] = {
    INPUT(struct subscription_put, name, "name", ID, IN_PATH, ""),
    INPUT(struct subscription_put, filter.types, "types", CHOICES, OPTIONAL, "",
          .choices = event_type_names),
    INPUT(struct subscription_put, filter.topics, "topics", IDS, OPTIONAL, "",
          .max = FILTER_TOPICS_MAX),
    INPUT(struct subscription_put, from, "from", CHOICE, OPTIONAL, "",
          .choices = subscription_from_names),
    INPUT(struct subscription_put, max_attempts, "max_attempts", INTEGER, OPTIONAL, "", .min = 1,
          .max = ATTEMPTS_MAX),
    INPUT(struct subscription_put, backoff_ms, "backoff", DURATION, OPTIONAL, "", .min = 1,
          .max = BACKOFF_MS_MAX),
};

/* The reply shows a lag, which must first be counted up to the end of the log. */
static void render_counted(struct call *call, struct batch *batch)
{
    struct record *record = (struct record *)call->verdict.record;

    delivery_queue_count_lag(batch, &record, 1);
    render_record(call->out, record, batch->space, batch->txn.now_ms);
}

static enum outcome put(struct call *call, struct batch *batch)
{
    return subscription_put(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_subscription_put = {
    {SHAPE(struct subscription_put, put_fields)}, .decide = put, .render = render_counted};

struct steering {
    struct text name;
    int64_t sequence;
};

#define NAME_FIELD INPUT(struct steering, name, "name", ID, IN_PATH, "")

static const struct field name_fields[] = {NAME_FIELD};

static enum outcome open_named(struct call *call, struct batch *batch,
                               struct subscription **subscription)
{
    return delivery_queue_open(batch, ((const struct steering *)call->input)->name, subscription,
                               &call->verdict);
}

static enum outcome get(struct call *call, struct batch *batch)
{
    return open_named(call, batch, &(struct subscription *){NULL});
}

static enum outcome set_paused(struct call *call, struct batch *batch, bool paused)
{
    struct subscription *subscription;
    enum outcome outcome = open_named(call, batch, &subscription);

    if (outcome == OUTCOME_OK) {
        delivery_queue_pause(batch, subscription, paused);
    }
    return outcome;
}

static enum outcome pause_it(struct call *call, struct batch *batch)
{
    return set_paused(call, batch, true);
}

static enum outcome resume(struct call *call, struct batch *batch)
{
    return set_paused(call, batch, false);
}

static enum outcome delete_it(struct call *call, struct batch *batch)
{
    struct subscription *subscription;
    enum outcome outcome = open_named(call, batch, &subscription);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (subscription->target.at != NULL) {
        return OUTCOME_PUSH_SUBSCRIPTION;
    }
    delivery_queue_count_lag(batch, &(struct record *){&subscription->record}, 1);
    struct subscription *as_it_was = ARENA_NEW(&batch->txn.arena, struct subscription, 1);
    *as_it_was = *subscription;
    call->verdict.record = &as_it_was->record;
    subscription_delete(&batch->txn, subscription);
    txn_notify(&batch->txn, TEXT_ABSENT);
    return OUTCOME_OK;
}

const struct endpoint api_subscription_get = {
    {SHAPE(struct steering, name_fields)}, .decide = get, .render = render_counted};
const struct endpoint api_subscription_pause = {{SHAPE(struct steering, name_fields)},
                                                .decide = pause_it,
                                                .render = render_counted,
                                                .urgent = true};
const struct endpoint api_subscription_resume = {
    {SHAPE(struct steering, name_fields)}, .decide = resume, .render = render_counted};
const struct endpoint api_subscription_delete = {{SHAPE(struct steering, name_fields)},
                                                 .decide = delete_it};

static const struct field replay_fields[] = {
    NAME_FIELD,
    INPUT(struct steering, sequence, "sequence", INTEGER, OPTIONAL, "", .min = 1,
          .max = AMOUNT_MAX),
};

static enum outcome replay(struct call *call, struct batch *batch)
{
    const struct steering *steering = call->input;
    struct subscription *subscription;
    enum outcome outcome = open_named(call, batch, &subscription);

    return outcome == OUTCOME_OK
               ? delivery_queue_replay(batch, subscription, steering->sequence, &call->verdict)
               : outcome;
}

const struct endpoint api_subscription_replay = {
    {SHAPE(struct steering, replay_fields)}, .decide = replay, .render = render_counted};

static const struct field rewind_fields[] = {
    NAME_FIELD,
    INPUT(struct steering, sequence, "sequence", INTEGER, REQUIRED, "", .min = 1,
          .max = AMOUNT_MAX),
};

static enum outcome rewind_it(struct call *call, struct batch *batch)
{
    const struct steering *steering = call->input;
    struct subscription *subscription;
    enum outcome outcome = open_named(call, batch, &subscription);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    call->page.next = batch->txn.totals.events_pruned; /* For a refusal to name. */
    txn_notify(&batch->txn, TEXT_ABSENT);
    return subscription_rewind(&batch->txn, subscription, steering->sequence, &call->verdict);
}

const struct endpoint api_subscription_rewind = {
    {SHAPE(struct steering, rewind_fields)}, .decide = rewind_it, .render = render_counted};

static const struct field list_fields[] = {PAGE_FIELDS};

static void render_all_counted(struct call *call, struct batch *batch)
{
    delivery_queue_count_lag(batch, call->listing.records.at, call->listing.records.count);
    call_render_listing(call, batch);
}

const struct endpoint api_subscription_list = {{SHAPE(struct listing_query, list_fields)},
                                               .decide = call_list,
                                               .render = render_all_counted,
                                               .list = listing_of_subscriptions,
                                               .plural = "subscriptions"};

static const struct field dead_fields[] = {
    INPUT(struct listing_query, subscription, "name", ID, IN_PATH, ""),
    PAGE_FIELDS,
};

const struct endpoint api_subscription_dead =
    LIST_ENDPOINT(dead_fields, listing_of_dead_letters, "dead");
