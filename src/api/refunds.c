/* /v1/refunds, and /v1/orders/{id}/refunds */
#include "api/routes.h"
#include "core/settlement/refund_admin.h"
#include "core/txn/limits.h"

static const struct field request_fields[] = {
    FIELD("id", struct refund_request, order_id, FIELD_ID, IN_PATH),
    FIELD("id", struct refund_request, id, FIELD_ID, REQUIRED),
    FIELD("amount", struct refund_request, amount, FIELD_INTEGER, REQUIRED, 0, AMOUNT_MAX),
    FIELD("restock", struct refund_request, restock, FIELD_OBJECTS, OPTIONAL, 0, ORDER_LINES_MAX,
          .element = &api_line_shape),
};

static enum outcome request(struct call *call, struct batch *batch)
{
    struct refund_request *request = call->input;

    request->fingerprint = call->fingerprint;
    return refund_request(&batch->txn, request, &call->verdict);
}

const struct endpoint api_refund_request = {SHAPE(struct refund_request, request_fields),
                                            .decide = request};

static const char *const outcome_names[] = {"succeeded", "failed", "written_off", NULL};

static const struct field resolve_fields[] = {
    FIELD("id", struct refund_resolve, id, FIELD_ID, IN_PATH),
    FIELD("outcome", struct refund_resolve, state, FIELD_CHOICE, REQUIRED,
          .choices = outcome_names),
    FIELD("note", struct refund_resolve, note, FIELD_TEXT, OPTIONAL, 0, NOTE_BYTES_MAX),
    FIELD("expected_state", struct refund_resolve, expected_state, FIELD_CHOICE, OPTIONAL,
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

const struct endpoint api_refund_resolve = {SHAPE(struct refund_resolve, resolve_fields),
                                            .prepare = prepare_resolve, .decide = resolve};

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
    return call_read(call, batch, RECORD_REFUND);
}

const struct endpoint api_refund_get = {ID_SHAPE, .decide = get};

/* A filter that is left out means neither. */
static const char *const truth_names[] = {"false", "true", NULL};

static const struct field list_fields[] = {
    PAGE_FIELDS,
    FIELD("state", struct listing_query, state, FIELD_CHOICE, OPTIONAL,
          .choices = refund_state_names),
    FIELD("order", struct listing_query, order, FIELD_ID, OPTIONAL),
    FIELD("owed", struct listing_query, owed, FIELD_CHOICE, OPTIONAL, .choices = truth_names),
    FIELD("needs_attention", struct listing_query, needs_attention, FIELD_CHOICE, OPTIONAL,
          .choices = truth_names),
};

const struct endpoint api_refund_list = LIST_ENDPOINT(list_fields, listing_of_refunds, "refunds");
