/* /v1/tasks */
#include "api/routes.h"
#include "core/task/task.h"

/* clang-format off */
DECIDE_WITH(task_put)
DECIDE_WITH(task_reschedule)

/* Besides the inputs of task_shape. */
static const struct field put_fields[] = {
    INPUT(struct task_put, due_in_ms, "due_in", DURATION, OPTIONAL, "How long from now it is due.", .max = DURATION_MS_MAX),
};

static const struct field reschedule_fields[] = {
    INPUT(struct task_reschedule, id, "id", ID, IN_PATH, "The task's id."),
    INPUT(struct task_reschedule, due_at_ms, "due_at", TIME, REQUIRED, "When it is now due."),
    INPUT(struct task_reschedule, expected_due_at_ms, "expected_due_at", TIME, OPTIONAL, "Refuse with `task_changed` unless this is the deadline now."),
};

static const struct field list_fields[] = {
    PAGE_FIELDS,
    STATE_FILTER(task_state_names),
    INPUT(struct listing_query, topic, "topic", ID, OPTIONAL, "Only those with this topic."),
};

static const struct route routes[] = {
    {"PUT", "/v1/tasks/{id}", ROLE_WRITE, "scheduleTask", "Schedule a task", .command = "tasks add",
     .doc = "At its deadline it fires as a `task.due` event. An id is used once.",
     .request = {SHAPE(struct task_put, put_fields), .base = &task_shape, .name = "TaskInput",
                 .doc = "Exactly one of `due_in` and `due_at` is required.",
                 .example = JSON_TEXT({"due_in": "7d", "topic": "receipts", "data": {"order": "order-1"}})},
     .kind = &task_kind, .ok = "A repeat, which moves nothing.", .created = "Scheduled.",
     REFUSALS(OUTCOME_ID_CONFLICT, OUTCOME_TASK_CANCELLED), .decide = decide_task_put, .expects_body = true},

    {"GET", "/v1/tasks/{id}", ROLE_READ, "getTask", "Read a task", .command = "tasks show",
     BY_ID("id", "The task's id."), .kind = &task_kind, .ok = "The task."},

    {"DELETE", "/v1/tasks/{id}", ROLE_WRITE, "cancelTask", "Cancel a task", "A task is never both cancelled and fired.", .command = "tasks cancel",
     BY_ID("id", "The task's id."), .kind = &task_kind, .ok = "Cancelled.", REFUSALS(OUTCOME_ALREADY_FIRED),
     .decide_by_id = task_cancel, .urgent = true},

    {"POST", "/v1/tasks/{id}/reschedule", ROLE_WRITE, "rescheduleTask", "Move a task's deadline", .command = "tasks reschedule",
     .doc = "Earlier or later, in one step.",
     .request = {SHAPE(struct task_reschedule, reschedule_fields), .name = "RescheduleInput",
                 .example = JSON_TEXT({"due_at": "2030-11-11T10:00:00.000Z"})},
     .kind = &task_kind, .ok = "The task.", REFUSALS(OUTCOME_TASK_CHANGED, OUTCOME_ALREADY_FIRED, OUTCOME_TASK_CANCELLED),
     .decide = decide_task_reschedule},

    {"GET", "/v1/tasks", ROLE_READ, "listTasks", "List tasks", "Newest first.", .command = "tasks list",
     .request = {SHAPE(struct listing_query, list_fields)}, .kind = &task_kind, .ok = "A page.",
     .list = listing_of_tasks, .plural = "tasks"},
};
/* clang-format on */

const struct route_table task_routes = {ROUTES(routes), .tag = "Tasks",
                                        .doc = "Deadlines with a payload."};
