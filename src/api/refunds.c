/* /v1/refunds, and /v1/orders/{id}/refunds */
#include "api/routes.h"
#include "core/settlement/refund_admin.h"
#include "core/txn/limits.h"

static const struct field request_fields[] = {
    INPUT(struct refund_request, order_id, "id", ID, IN_PATH, ""),
    INPUT(struct refund_request, id, "id", ID, REQUIRED, ""),
    INPUT(struct refund_request, amount, "amount", MONEY, REQUIRED, "", .max = AMOUNT_MAX),
    INPUT(struct refund_request, restock, "restock", OBJECTS, OPTIONAL, "", .max = ORDER_LINES_MAX,
          .shape = &line_shape),
};

static enum outcome request(struct call *call, struct batch *batch)
{
    struct refund_request *request = call->input;

    request->fingerprint = call->fingerprint;
    return refund_request(&batch->txn, request, &call->verdict);
}

const struct endpoint api_refund_request = {{SHAPE(struct refund_request, request_fields)},
                                            .decide = request};

static const char *const outcome_names[] = {"succeeded", "failed", "written_off", NULL};

static const struct field resolve_fields[] = {
    INPUT(struct refund_resolve, id, "id", ID, IN_PATH, ""),
    INPUT(struct refund_resolve, state, "outcome", CHOICE, REQUIRED, "", .choices = outcome_names),
    INPUT(struct refund_resolve, note, "note", TEXT, OPTIONAL, "", .max = NOTE_BYTES_MAX),
    INPUT(struct refund_resolve, expected_state, "expected_state", CHOICE, OPTIONAL, "",
          .choices = refund_state_names),
};

static enum outcome prepare_resolve(struct call *call)
{
    struct refund_resolve *resolve = call->input;

    resolve->state = text_choice(text_of(outcome_names[resolve->state]), refund_state_names);
    if (call->key != NULL) {
        resolve->by = arena_copy(&call->exchange->arena, text_of(call->key->name));
    }
    return OUTCOME_OK;
}

static enum outcome resolve(struct call *call, struct batch *batch)
{
    return refund_resolve(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_refund_resolve = {
    {SHAPE(struct refund_resolve, resolve_fields)}, .prepare = prepare_resolve, .decide = resolve};

static enum outcome retry(struct call *call, struct batch *batch)
{
    return refund_retry(&batch->txn, *(const struct text *)call->input, &call->verdict);
}

const struct endpoint api_refund_retry = {ID_SHAPE, .decide = retry};

static enum outcome stop(struct call *call, struct batch *batch)
{
    return refund_stop(&batch->txn, *(const struct text *)call->input, &call->verdict);
}

const struct endpoint api_refund_stop = {ID_SHAPE, .decide = stop, .urgent = true};

static enum outcome get(struct call *call, struct batch *batch)
{
    return call_read(call, batch, &refund_kind);
}

const struct endpoint api_refund_get = {ID_SHAPE, .decide = get};

/* A filter that is left out means neither. */
static const char *const truth_names[] = {"false", "true", NULL};

static const struct field list_fields[] = {
    PAGE_FIELDS,
    INPUT(struct listing_query, state, "state", CHOICE, OPTIONAL, "",
          .choices = refund_state_names),
    INPUT(struct listing_query, order, "order", ID, OPTIONAL, ""),
    INPUT(struct listing_query, from_ms, "from", TIME, OPTIONAL,
          "Only those made at this time or later."),
    INPUT(struct listing_query, to_ms, "to", TIME, OPTIONAL, "Only those made before this time."),
    INPUT(struct listing_query, owed, "owed", CHOICE, OPTIONAL, "", .choices = truth_names),
    INPUT(struct listing_query, needs_attention, "needs_attention", CHOICE, OPTIONAL, "",
          .choices = truth_names),
};

const struct endpoint api_refund_list = LIST_ENDPOINT(list_fields, listing_of_refunds, "refunds");
