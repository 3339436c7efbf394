/* /v1/refunds, and /v1/orders/{id}/refunds */
#include "api/routes.h"
#include "core/limits.h"
#include "core/refund.h"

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
    return refund_request(&batch->ledger, request, &call->verdict);
}

const struct endpoint api_refund_request = {SHAPE(struct refund_request, request_fields),
                                            .decide = request};

static const char *const outcome_names[] = {
    [REFUND_SUCCEEDED] = "succeeded", [REFUND_FAILED] = "failed", NULL};

static const struct field resolve_fields[] = {
    FIELD("id", struct refund_resolve, id, FIELD_ID, IN_PATH),
    FIELD("outcome", struct refund_resolve, state, FIELD_CHOICE, REQUIRED,
          .choices = outcome_names),
    FIELD("note", struct refund_resolve, note, FIELD_TEXT, OPTIONAL, 0, NOTE_BYTES_MAX),
};

static enum outcome resolve(struct call *call, struct batch *batch)
{
    return refund_resolve(&batch->ledger, call->input, &call->verdict);
}

const struct endpoint api_refund_resolve = {SHAPE(struct refund_resolve, resolve_fields),
                                            .decide = resolve};

static enum outcome get(struct call *call, struct batch *batch)
{
    return call_read(call, batch, RECORD_REFUND);
}

const struct endpoint api_refund_get = {ID_SHAPE, .decide = get};

static const struct field list_fields[] = {
    PAGE_FIELDS,
    FIELD("state", struct listing_query, state, FIELD_CHOICE, OPTIONAL,
          .choices = refund_state_names),
    FIELD("order", struct listing_query, order, FIELD_ID, OPTIONAL),
};

const struct endpoint api_refund_list = LIST_ENDPOINT(list_fields, listing_of_refunds, "refunds");
