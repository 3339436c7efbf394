#include "core/task/task.h"

#include "base/invariant.h"
#include "core/txn/sequence.h"

const char *const task_state_names[TASK_STATE_COUNT + 1] = {"scheduled", "fired", "cancelled"};

static void close_as(struct txn *txn, struct task *task, enum task_state state)
{
    INVARIANT(task->state == TASK_SCHEDULED && state != TASK_SCHEDULED);
    INVARIANT(txn->totals.tasks_scheduled > 0);

    task->state = state;
    task->closed_at_ms = txn->now_ms;
    txn->totals.tasks_scheduled--;
    txn_save(txn, &task->record);
    txn_schedule(txn, LANE_PRUNING, txn->now_ms, &task->record);
}

static void settle(struct txn *txn, struct record *record)
{
    struct task *task = (struct task *)record;

    if (txn_loaded(txn) && record->exists && task->state == TASK_SCHEDULED &&
        task->due_at_ms <= txn->now_ms) {
        close_as(txn, task, TASK_FIRED);
        txn_emit(txn, EVENT_TASK_DUE, task->topic, record);
    }
}

static void set_due(struct txn *txn, struct task *task, int64_t due_at_ms)
{
    INVARIANT(task->state == TASK_SCHEDULED);

    task->due_at_ms = due_at_ms;
    txn_save(txn, &task->record);
    if (due_at_ms > txn->now_ms) {
        txn_schedule(txn, LANE_TASKS, due_at_ms, &task->record);
    } else {
        settle(txn, &task->record);
    }
}

void task_gather(struct txn *txn, struct text id)
{
    record_open(txn, &task_kind, id);
    sequence_last_page(txn, SEQUENCE_TASKS, txn->totals.tasks_made);
}

enum outcome task_put(struct txn *txn, const struct task_put *put, struct verdict *verdict)
{
    struct text id = put->task.record.id;

    if (put->due_in_ms == ABSENT && put->task.due_at_ms == ABSENT) {
        return verdict_invalid(verdict, "due_in", "or due_at is required");
    }
    if (put->due_in_ms != ABSENT && put->task.due_at_ms != ABSENT) {
        return verdict_invalid(verdict, "due_at", "cannot be sent with due_in");
    }
    struct task *task = record_open(txn, &task_kind, id);
    struct page *page = sequence_last_page(txn, SEQUENCE_TASKS, txn->totals.tasks_made);
    if (!txn_ready(txn)) {
        return OUTCOME_UNDECIDED;
    }
    verdict->record = &task->record;
    if (task->record.exists) {
        if (task->state == TASK_CANCELLED) {
            return OUTCOME_TASK_CANCELLED;
        }
        return task->fingerprint == put->task.fingerprint ? OUTCOME_OK : OUTCOME_ID_CONFLICT;
    }
    if (!id_is_addressable(id)) {
        return verdict_unaddressable(verdict, "id");
    }

    struct record record = task->record;
    *task = put->task;
    task->record = record;
    task->state = TASK_SCHEDULED;
    task->number = txn->totals.tasks_made++;
    task->closed_at_ms = ABSENT;
    txn->totals.tasks_scheduled++;
    sequence_add(txn, page, task->number, id);
    set_due(txn, task, number_or(put->task.due_at_ms, txn->now_ms + put->due_in_ms));
    return OUTCOME_CREATED;
}

enum outcome task_reschedule(struct txn *txn, const struct task_reschedule *reschedule,
                             struct verdict *verdict)
{
    struct task *task = record_open(txn, &task_kind, reschedule->id);
    enum outcome outcome = record_found(txn, &task->record, verdict);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (task->state != TASK_SCHEDULED) {
        return task->state == TASK_FIRED ? OUTCOME_ALREADY_FIRED : OUTCOME_TASK_CANCELLED;
    }
    if (reschedule->due_at_ms == task->due_at_ms) {
        return OUTCOME_OK; /* A repeat, whose expectation was met the first time. */
    }
    if (number_or(reschedule->expected_due_at_ms, task->due_at_ms) != task->due_at_ms) {
        return OUTCOME_TASK_CHANGED;
    }
    set_due(txn, task, reschedule->due_at_ms);
    return OUTCOME_OK;
}

enum outcome task_cancel(struct txn *txn, struct text id, struct verdict *verdict)
{
    struct task *task = record_open(txn, &task_kind, id);
    enum outcome outcome = record_found(txn, &task->record, verdict);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (task->state == TASK_SCHEDULED) {
        close_as(txn, task, TASK_CANCELLED);
    }
    return task->state == TASK_FIRED ? OUTCOME_ALREADY_FIRED : OUTCOME_OK;
}

static void prune(struct txn *txn, struct record *record)
{
    const struct task *task = (struct task *)record;

    if (!record->exists || task->state == TASK_SCHEDULED ||
        !txn_is_past_retention(txn, task->closed_at_ms)) {
        return;
    }
    struct page *page = sequence_page(txn, SEQUENCE_TASKS, task->number);
    if (txn_ready(txn)) {
        sequence_remove(txn, page, task->number);
        txn_delete(txn, record);
    }
}

static int64_t fired_at(const struct scope *scope)
{
    const struct task *task = scope->object;

    return task->state == TASK_FIRED ? task->closed_at_ms : ABSENT;
}

/* clang-format off */
static const struct field task_fields[] = {
    FIELD(struct task, 1, record.id, "id", ID, SHOWN | IN_PATH | SNAPSHOT, "The task's id."),
    FIELD(struct task, 2, state, "state", CHOICE, SHOWN, "Where it stands.", .choices = task_state_names, .choices_name = "TaskState"),
    STORED(struct task, 3, number, INTEGER),
    STORED(struct task, 4, fingerprint, HASH, .flags = FINGERPRINT),
    FIELD(struct task, 5, topic, "topic", ID, SHOWN | OPTIONAL | NULLABLE, "A label that its event carries, for routing.", DEFAULT_TEXT(TOPIC_DEFAULT)),
    FIELD(struct task, 6, data, "data", JSON, SHOWN | OPTIONAL | NULLABLE, "Kept, and carried by its event.", .max = DATA_BYTES_MAX),
    FIELD(struct task, 7, due_at_ms, "due_at", TIME, SHOWN | OPTIONAL, "When it is due."),
    STORED(struct task, 8, closed_at_ms, TIME, .flags = NULLABLE),
    FIELD(struct task, 9, shard, "shard", ID, SHOWN | NULLABLE | SPARSE, "The shard of its row, if a watch with `shards` made it."),
    DERIVED("fired_at", TIME, NULLABLE, "When it fired.", .number = fired_at),
};

static const char task_example[] = JSON_TEXT(
    {"id": "confirm-order-1", "topic": "receipts", "data": {"order": "order-1"}, "due_at": "2030-11-11T10:00:00.000Z"});
/* clang-format on */

const struct shape task_shape = {RECORD_SHAPE(struct task, task_fields), .name = "Task",
                                 .doc = "A deadline with a payload.", .example = task_example};

const struct kind task_kind = {
    't', "task", &task_shape, .event_shape = &task_shape, .settle = settle, .prune = prune};
