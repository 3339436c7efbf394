/* /v1/events */
#include "api/routes.h"
#include "core/txn/limits.h"
#include "engine/render.h"

struct event_read {
    struct event_log_query query;
    int64_t wait_ms;
};

static const struct field list_fields[] = {
    INPUT(struct event_read, query.after, "after", INTEGER, OPTIONAL, "", .max = AMOUNT_MAX),
    INPUT(struct event_read, query.limit, "limit", INTEGER, OPTIONAL, "", .min = 1,
          .max = LIST_LIMIT_MAX),
    INPUT(struct event_read, wait_ms, "wait", DURATION, OPTIONAL, "", .max = WAIT_MS_MAX),
    INPUT(struct event_read, query.filter.types, "type", CHOICES, OPTIONAL, "",
          .choices = event_type_names),
    INPUT(struct event_read, query.filter.topics, "topic", IDS, OPTIONAL, "",
          .max = FILTER_TOPICS_MAX),
};

static enum outcome prepare(struct call *call)
{
    struct event_read *read = call->input;

    read->query.limit = number_or(read->query.limit, LIST_LIMIT_DEFAULT);
    return call_wait(call, read->wait_ms);
}

static enum outcome list(struct call *call, struct batch *batch)
{
    struct event_read *read = call->input;
    enum outcome outcome = event_log_read(batch, &read->query, &call->page);

    if (outcome != OUTCOME_OK || call->page.events.count > 0 ||
        call->page.next < batch->txn.totals.events_made) {
        return outcome;
    }
    read->query.after = call->page.next; /* What the filter passed over is not read again. */
    return OUTCOME_WAITING;
}

static void render(struct call *call, struct batch *batch)
{
    struct buffer *out = call->out;

    json_open(out, '{');
    json_open(json_key(out, "events"), '[');
    for (size_t i = 0; i < call->page.events.count; i++) {
        render_event(out, &call->page.events.at[i], batch->space);
    }
    json_close(out, ']');
    json_count(json_key(out, "next"), call->page.next);
    json_close(out, '}');
}

const struct endpoint api_event_list = {
    {SHAPE(struct event_read, list_fields)}, .prepare = prepare, .decide = list, .render = render};
