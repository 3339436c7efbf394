/* /v1/namespace: the state of the caller's namespace as a whole. */
#include "api/routes.h"
#include "core/order/restore.h"
#include "engine/nodes.h"
#include "engine/render.h"

static void render_retention(struct buffer *out, struct retention retention)
{
    json_duration(json_key(out, "retention"), retention.ms);
    json_duration(json_key(out, "paid_retention"), MAX(retention.paid_ms, retention.ms));
}

static void render_nodes(struct buffer *out, struct batch *batch)
{
    node_vector nodes = nodes_all(batch);
    disagreement_vector disagreements = node_disagreements(nodes, &batch->txn.arena);

    json_open(json_key(out, "disagreements"), '[');
    for (size_t i = 0; i < disagreements.count; i++) {
        json_open(out, '{');
        json_string(json_key(out, "setting"), text_of(disagreements.at[i].setting));
        json_string(json_key(out, "subscription"), disagreements.at[i].subscription);
        json_close(out, '}');
    }
    json_close(out, ']');
    json_open(json_key(out, "nodes"), '[');
    for (size_t i = 0; i < nodes.count; i++) {
        render_record(out, &nodes.at[i]->record, batch->space, batch->txn.now_ms);
    }
    json_close(out, ']');
}

static void render(struct call *call, struct batch *batch)
{
    const struct totals *totals = &batch->txn.totals;
    struct buffer *out = call->out;

    json_open(out, '{');
    json_string(json_key(out, "name"), batch->space);
    render_retention(out, batch->txn.retention);
    json_count(json_key(out, "last_sequence"), totals->events_made);
    json_time(json_key(out, "restore_grace_ends_at"),
              restore_in_grace(totals) ? totals->restore_ends_at_ms : ABSENT);
    render_nodes(out, batch);
    json_close(out, '}');
}

static enum outcome get(struct call *call, struct batch *batch)
{
    (void)call;
    return txn_ready(&batch->txn) ? OUTCOME_OK : OUTCOME_UNDECIDED;
}

static enum outcome end_restore(struct call *call, struct batch *batch)
{
    enum outcome outcome = get(call, batch);

    if (outcome == OUTCOME_OK) {
        batch->head_changed |= restore_end_grace(&batch->txn.totals);
    }
    return outcome;
}

const struct endpoint api_namespace_get = {EMPTY_SHAPE, .decide = get, .render = render};
const struct endpoint api_namespace_end_restore = {EMPTY_SHAPE, .decide = end_restore,
                                                   .render = render};
