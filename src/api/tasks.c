/* /v1/tasks */
#include "api/routes.h"
#include "base/duration.h"
#include "core/task/task.h"
#include "core/txn/limits.h"

static const struct field put_fields[] = {
    INPUT(struct task_put, due_in_ms, "due_in", DURATION, OPTIONAL, "", .max = DURATION_MS_MAX),
};

static enum outcome put(struct call *call, struct batch *batch)
{
    struct task_put *put = call->input;

    put->task.fingerprint = call->fingerprint;
    return task_put(&batch->txn, put, &call->verdict);
}

const struct endpoint api_task_put = {{SHAPE(struct task_put, put_fields), .base = &task_shape},
                                      .decide = put};

static const struct field reschedule_fields[] = {
    INPUT(struct task_reschedule, id, "id", ID, IN_PATH, ""),
    INPUT(struct task_reschedule, due_at_ms, "due_at", TIME, REQUIRED, ""),
    INPUT(struct task_reschedule, expected_due_at_ms, "expected_due_at", TIME, OPTIONAL, ""),
};

static enum outcome reschedule(struct call *call, struct batch *batch)
{
    return task_reschedule(&batch->txn, call->input, &call->verdict);
}

const struct endpoint api_task_reschedule = {{SHAPE(struct task_reschedule, reschedule_fields)},
                                             .decide = reschedule};

static enum outcome cancel(struct call *call, struct batch *batch)
{
    return task_cancel(&batch->txn, *(const struct text *)call->input, &call->verdict);
}

const struct endpoint api_task_cancel = {ID_SHAPE, .decide = cancel, .urgent = true};

static enum outcome get(struct call *call, struct batch *batch)
{
    return call_read(call, batch, &task_kind);
}

const struct endpoint api_task_get = {ID_SHAPE, .decide = get};

static const struct field list_fields[] = {
    PAGE_FIELDS,
    INPUT(struct listing_query, state, "state", CHOICE, OPTIONAL, "", .choices = task_state_names),
    INPUT(struct listing_query, topic, "topic", ID, OPTIONAL, ""),
};

const struct endpoint api_task_list = LIST_ENDPOINT(list_fields, listing_of_tasks, "tasks");
