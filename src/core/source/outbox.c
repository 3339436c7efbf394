#include "core/source/outbox.h"

#include "base/invariant.h"
#include "base/json_reader.h"

enum outbox_state {
    STATE_RUNNING,
    STATE_FAILING,
    STATE_STOPPED
};

static const char *const state_names[] = {"running", "failing", "stopped", NULL};

/* `drained_at_ms` is stored only along with a renewal of the lease, to save a commit. */
enum outcome outbox_claim(struct txn *txn, struct outbox_claim *claim, struct verdict *verdict)
{
    struct outbox *outbox = txn_get(txn, &outbox_kind, claim->claim.name);

    if (!txn_ready(txn)) {
        return OUTCOME_UNDECIDED;
    }
    verdict->record = &outbox->source.record;
    source_claim(txn, &outbox->source, &claim->claim);
    if (claim->claim.is_held && outbox->source.record.changed) {
        outbox->drained_at_ms = MAX(outbox->drained_at_ms, MIN(claim->drained_at_ms, txn->now_ms));
    }
    return OUTCOME_OK;
}

/* OUTBOX:ID:FINGERPRINT */
static struct outbox_call *get_call(struct txn *txn, const struct outbox_row *row)
{
    char storage[ID_BYTES_MAX];
    struct buffer id = buffer_over(storage, sizeof storage);

    buffer_add(&id, row->outbox);
    buffer_add_byte(&id, ':');
    buffer_add_integer(&id, row->id);
    buffer_add_byte(&id, ':');
    buffer_add_hex(&id, row->fingerprint);
    return txn_get(txn, &outbox_call_kind, buffer_move(&id, &txn->arena));
}

static struct text head_of(struct text text, size_t bytes_max)
{
    return (struct text){text.at ? text.at : "", MIN(text.size, bytes_max)};
}

static void announce_refusal(struct txn *txn, struct outbox_call *call,
                             const struct outbox_row *row)
{
    call->error = row->error;
    call->outbox = row->outbox;
    call->row_id = row->id;
    call->method = head_of(row->method, OUTBOX_METHOD_BYTES_MAX);
    call->path = head_of(row->path, OUTBOX_PATH_BYTES_MAX);
    call->body = row->body.size <= DATA_BYTES_MAX ? json_or_absent(row->body) : TEXT_ABSENT;
    txn_emit(txn, EVENT_OUTBOX_REFUSED, row->outbox, &call->record);
}

static void remember(struct txn *txn, struct outbox *outbox, struct outbox_call *call,
                     const struct outbox_row *row, enum outcome outcome)
{
    call->made_at_ms = txn->now_ms;
    call->status = outcome_facts[outcome].status;
    txn_save(txn, &call->record);
    txn_schedule(txn, LANE_PRUNING, txn->now_ms, &call->record);
    if (outcome_is_success(outcome)) {
        outbox->made++;
    } else {
        outbox->refused++;
        announce_refusal(txn, call, row);
    }
    txn_save(txn, &outbox->source.record);
}

enum outcome outbox_apply(struct txn *txn, struct outbox_row *row)
{
    struct outbox *outbox = txn_get(txn, &outbox_kind, row->outbox);
    struct outbox_call *call = get_call(txn, row);
    const struct outbox_call *previous = row->previous ? get_call(txn, row->previous) : NULL;

    if (txn->prefetching) {
        return row->call(txn, row); /* Only to gather its records. */
    }
    if (!txn_ready(txn)) {
        return OUTCOME_UNDECIDED;
    }
    /* Even a row whose call was made earlier reports 0 here, so that the rows after it wait too. */
    if (previous != NULL && (!previous->record.exists || row->previous->status == 0)) {
        row->status = 0;
        return OUTCOME_OK;
    }
    if (!call->record.exists && outbox->source.record.exists) {
        enum outcome outcome = row->call(txn, row);
        if (outcome == OUTCOME_UNDECIDED) {
            return outcome;
        }
        INVARIANT(outcome < OUTCOME_COUNT);
        if (outcome_facts[outcome].status < 500) {
            remember(txn, outbox, call, row, outcome);
        }
    }
    row->status = call->status;
    row->error = call->error;
    return OUTCOME_OK;
}

static void prune_call(struct txn *txn, struct record *record)
{
    const struct outbox_call *call = (struct outbox_call *)record;
    struct text id = record->id;
    const struct outbox *outbox = txn_get(txn, &outbox_kind, text_split(&id, ':'));

    if (!txn_ready(txn) || !record->exists) {
        return;
    }
    bool may_be_waiting = outbox->source.record.exists && outbox->drained_at_ms <= call->made_at_ms;
    if (source_may_prune(txn, record, call->made_at_ms, may_be_waiting)) {
        txn_delete(txn, record);
    }
}

static int64_t state_of(const struct scope *scope)
{
    const struct outbox *outbox = scope->object;

    if (!source_is_leased(&outbox->source, scope->now_ms)) {
        return STATE_STOPPED;
    }
    return outbox->source.failing ? STATE_FAILING : STATE_RUNNING;
}

/* clang-format off */
static const struct field outbox_fields[] = {
    FIELD(struct outbox, 1, source.record.id, "name", ID, SHOWN | SNAPSHOT, "The outbox's name, which is the topic of its events."),
    DERIVED("state", CHOICE, 0, "`failing` if its last reading met an error, which a refused row is not. `stopped` if no node reads it.",
            .number = state_of, .choices = state_names, .choices_name = "OutboxState"),
    FIELD(struct outbox, 9, made, "made", INTEGER, SHOWN, "The rows whose calls have succeeded."),
    FIELD(struct outbox, 10, refused, "refused", INTEGER, SHOWN, "The rows whose calls have been refused."),
    STORED(struct outbox, 11, drained_at_ms, TIME),
    SOURCE_FIELDS(struct outbox),
};

static const char outbox_example[] = JSON_TEXT({"name": "shop", "state": "running", "made": 58210, "refused": 3, "host": "shop-1"});

static const struct field call_fields[] = {
    FIELD(struct outbox_call, 1, record.id, "id", ID, SHOWN | SNAPSHOT, "Names this refusal."),
    FIELD(struct outbox_call, 2, outbox, "outbox", ID, SHOWN | SNAPSHOT, "The outbox's name."),
    FIELD(struct outbox_call, 3, row_id, "row_id", INTEGER, SHOWN | SNAPSHOT, "The row's `id`.", .min = INT64_MIN, .max = INT64_MAX),
    FIELD(struct outbox_call, 4, method, "method", TEXT, SHOWN | SNAPSHOT, "The row's `method`."),
    FIELD(struct outbox_call, 5, path, "path", TEXT, SHOWN | SNAPSHOT, "The row's `path`."),
    FIELD(struct outbox_call, 6, body, "body", JSON, SHOWN | SNAPSHOT | NULLABLE, "The row's `body`, if that is JSON of at most 64 KiB.", .max = DATA_BYTES_MAX),
    FIELD(struct outbox_call, 7, status, "status", INTEGER, SHOWN, "The HTTP status that the call would have had.", .keywords = JSON_TEXT("minimum": 400, "maximum": 499)),
    FIELD(struct outbox_call, 8, error, "error", JSON, SHOWN | NULLABLE, "The problem that it would have been answered with.", .max = DATA_BYTES_MAX),
    STORED(struct outbox_call, 9, made_at_ms, TIME),
};

static const char call_example[] = JSON_TEXT(
    {"id": "shop:1041:9c0d17e2b8415f3a", "outbox": "shop", "row_id": 1041, "method": "POST", "path": "/v1/orders/order-1/cancel", "status": 409,
     "error": {"type": "about:blank", "title": "Conflict", "status": 409, "code": "already_paid", "detail": "The order is paid. Refund it instead."}});
/* clang-format on */

static const struct shape outbox_shape = {
    RECORD_SHAPE(struct outbox, outbox_fields), .name = "Outbox",
    .doc = "A table of the shop's, whose rows are calls to make.", .example = outbox_example};
static const struct shape call_shape = {
    RECORD_SHAPE(struct outbox_call, call_fields), .name = "OutboxRefusal",
    .doc = "A row of an outbox whose call was refused.", .example = call_example};

const struct kind outbox_kind = {'O', "outbox", &outbox_shape, .prune = source_prune};
const struct kind outbox_call_kind = {'C', "outbox call", &call_shape, .event_shape = &call_shape,
                                      .prune = prune_call};
