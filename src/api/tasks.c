/* /v1/tasks */
#include "api/routes.h"
#include "base/duration.h"
#include "core/task/task.h"
#include "core/txn/limits.h"

static const struct field put_fields[] = {
    FIELD("id", struct task_put, id, FIELD_ID, IN_PATH),
    FIELD("due_in", struct task_put, due_in_ms, FIELD_DURATION, OPTIONAL, 0, DURATION_MS_MAX),
    FIELD("due_at", struct task_put, due_at_ms, FIELD_TIME, OPTIONAL),
    FIELD("topic", struct task_put, topic, FIELD_ID, OPTIONAL),
    FIELD("data", struct task_put, data, FIELD_JSON, OPTIONAL, 0, DATA_BYTES_MAX),
};

static enum outcome put(struct call *call, struct batch *batch)
{
    struct task_put *put = call->input;

    put->fingerprint = call->fingerprint;
    return task_put(&batch->txn, put, &call->verdict);
}

const struct endpoint api_task_put = {SHAPE(struct task_put, put_fields), .decide = put};

static const struct field reschedule_fields[] = {
    FIELD("id", struct task_reschedule, id, FIELD_ID, IN_PATH),
    FIELD("due_at", struct task_reschedule, due_at_ms, FIELD_TIME, REQUIRED),
    FIELD("expected_due_at", struct task_reschedule, expected_due_at_ms, FIELD_TIME, OPTIONAL),
};

static enum outcome reschedule(struct call *call, struct batch *batch)
{
    return task_reschedule(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_task_reschedule = {SHAPE(struct task_reschedule, reschedule_fields),
                                             .decide = reschedule};

static enum outcome cancel(struct call *call, struct batch *batch)
{
    return task_cancel(&batch->txn, *(const struct text *)call->input, &call->verdict);
}

const struct endpoint api_task_cancel = {ID_SHAPE, .decide = cancel, .urgent = true};

static enum outcome get(struct call *call, struct batch *batch)
{
    return call_read(call, batch, RECORD_TASK);
}

const struct endpoint api_task_get = {ID_SHAPE, .decide = get};

static const struct field list_fields[] = {
    PAGE_FIELDS,
    FIELD("state", struct listing_query, state, FIELD_CHOICE, OPTIONAL,
          .choices = task_state_names),
    FIELD("topic", struct listing_query, topic, FIELD_ID, OPTIONAL),
};

const struct endpoint api_task_list = LIST_ENDPOINT(list_fields, listing_of_tasks, "tasks");
