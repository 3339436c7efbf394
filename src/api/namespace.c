/* /v1/namespace: the state of the caller's namespace as a whole. */
#include "api/routes.h"
#include "core/order/restore.h"
#include "engine/nodes.h"

struct namespace_state {
    struct text name;
    int64_t retention_ms, paid_retention_ms, last_sequence, restore_ends_at_ms;
    node_vector nodes;
    disagreement_vector disagreements;
};

static void render(struct call *call, struct batch *batch)
{
    struct txn *txn = &batch->txn;
    struct namespace_state state = {
        .name = batch->space,
        .retention_ms = txn->retention.ms,
        .paid_retention_ms = MAX(txn->retention.paid_ms, txn->retention.ms),
        .last_sequence = txn->totals.events_made,
        .restore_ends_at_ms =
            restore_in_grace(&txn->totals) ? txn->totals.restore_ends_at_ms : ABSENT,
        .nodes = nodes_all(batch),
    };

    state.disagreements = node_disagreements(state.nodes, &txn->arena);
    call_render(call, batch, &state);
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

static struct text setting(const struct scope *scope)
{
    return text_of(((const struct disagreement *)scope->object)->setting);
}

/* clang-format off */
static const struct field disagreement_fields[] = {
    DERIVED("setting", TEXT, 0, "Its name in the configuration. `url` means that a node lacks the subscription, or sends it to another kind of target.",
            .text = setting),
    OUTPUT(struct disagreement, subscription, "subscription", ID, NULLABLE, "The subscription that has it. Null for a setting of the namespace."),
};
static const struct shape disagreement_shape = {SHAPE(struct disagreement, disagreement_fields), .name = "Disagreement"};

static const struct field state_fields[] = {
    OUTPUT(struct namespace_state, name, "name", ID, 0, "The namespace's name."),
    OUTPUT(struct namespace_state, retention_ms, "retention", DURATION, 0, "How long finished records are kept: the longest of its nodes'."),
    OUTPUT(struct namespace_state, paid_retention_ms, "paid_retention", DURATION, 0, "The same, for paid orders."),
    OUTPUT(struct namespace_state, last_sequence, "last_sequence", INTEGER, 0, "The end of the event log."),
    OUTPUT(struct namespace_state, restore_ends_at_ms, "restore_grace_ends_at", TIME, NULLABLE, "Until then, no order from the restored backup expires."),
    OUTPUT(struct namespace_state, disagreements, "disagreements", OBJECTS, 0, "The settings that differ among the nodes that have not stopped.",
           .shape = &disagreement_shape),
    OUTPUT(struct namespace_state, nodes, "nodes", OBJECTS, INDIRECT, "Those whose settings count. Empty on the embedded store, which has only one.",
           .shape = &node_shape),
};
static const struct shape state_shape = {SHAPE(struct namespace_state, state_fields), .name = "Namespace"};

static const struct route routes[] = {
    {"GET", "/v1/namespace", ROLE_READ, "getNamespace", "Read the namespace's state, and its nodes' settings", .command = "namespace show",
     .reply = &state_shape, .ok = "The namespace.", .decide = get, .render = render},

    {"POST", "/v1/namespace/end-restore", ROLE_ADMIN, "endRestore", "End the grace after a restore", .command = "namespace end-restore",
     .doc = "The orders from the backup that are past their deadline then expire. With no grace under way, nothing changes.",
     .reply = &state_shape, .ok = "The namespace.", .decide = end_restore, .render = render},
};
/* clang-format on */

const struct route_table namespace_routes = {ROUTES(routes), .tag = "Server"};
