#include "cli/import/order_rows.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/duration.h"
#include "cli/import/order_draft.h"
#include "cli/import/order_fields.h"
#include "cli/import/source.h"
#include "cli/import/vocabulary.h"
#include "core/txn/limits.h"

static void start_order(struct order_rows *rows, struct text id)
{
    struct intake *intake = &rows->intake;
    struct draft *draft = &rows->draft;

    order_draft_finish(rows);
    draft->id = arena_copy(&draft->arena, id);
    draft->times[0] = arena_copy(&draft->arena, intake_value(intake, EXPIRES_AT));
    draft->times[1] = arena_copy(&draft->arena, intake_value(intake, CREATED_AT));
    draft->row = intake->row;
    draft->is_skipped = !unpaid_judge(&rows->unpaid, true);
    if (!draft->is_skipped) {
        order_draft_start(rows);
    }
}

static void continue_order(struct order_rows *rows)
{
    struct draft *draft = &rows->draft;

    draft->is_skipped = draft->is_skipped || !unpaid_judge(&rows->unpaid, false);
    if (!draft->is_skipped) {
        order_draft_check(rows);
    }
}

static bool is_blank_or(const struct intake *intake, size_t field, struct text text)
{
    return intake_is_blank(intake, field) || text_equal(intake_value(intake, field), text);
}

/* Exports and merged cells leave the id to an order's first row. A further line has an item, and
 * neither a total nor a time of its own. A query's rows have no such layout. */
static bool is_further_line(const struct order_rows *rows)
{
    const struct intake *intake = &rows->intake;
    const struct draft *draft = &rows->draft;
    bool has_item = !intake_is_blank(intake, SKU) || !intake_is_blank(intake, QUANTITY) ||
                    headings_is_ignored(&intake->headings, SKU);

    return !intake->is_database && draft->id.at != NULL && intake_is_blank(intake, AMOUNT) &&
           has_item && is_blank_or(intake, EXPIRES_AT, draft->times[0]) &&
           is_blank_or(intake, CREATED_AT, draft->times[1]);
}

/* Under the headings, a report may have a row of units: no order is without a digit. */
static bool has_a_digit(struct cells cells)
{
    for (size_t i = 0; i < cells.count; i++) {
        for (size_t at = 0; at < cells.at[i].size; at++) {
            if (isdigit((unsigned char)cells.at[i].at[at])) {
                return true;
            }
        }
    }
    return false;
}

static const char *reason_to_skip(const struct intake *intake)
{
    bool has_id = !intake_is_blank(intake, ID);

    if (has_id ? intake_is_total(intake, ID) : intake_starts_with_total(intake)) {
        return "it is a total";
    }
    bool is_nameless = vocabulary_is_placeholder(intake_value(intake, ID)) &&
                       vocabulary_is_placeholder(intake_value(intake, SKU));
    return is_nameless && !has_a_digit(intake->cells) ? "it has no id and no figures" : NULL;
}

/* Whether the row belongs to the draft, which it may have started. */
static bool place_row(struct order_rows *rows)
{
    struct intake *intake = &rows->intake;
    struct text id = intake_id(intake, ID);
    bool has_id = !intake_is_blank(intake, ID);
    const char *reason = reason_to_skip(intake);

    if (reason != NULL) {
        intake_remark(intake, intake->row, "skipped, because %s", reason);
        rows->skipped++;
    } else if (has_id ? id.at != NULL && text_equal(id, rows->draft.id) : is_further_line(rows)) {
        continue_order(rows);
        return true;
    } else if (id.at != NULL) {
        start_order(rows, id);
        return true;
    } else if (!has_id) {
        intake_refuse(intake, ID, "is blank");
    }
    return false;
}

static void take_row(struct intake *intake)
{
    struct order_rows *rows = OWNER_OF(intake, struct order_rows, intake);

    if (place_row(rows) && !rows->draft.is_skipped) {
        order_draft_add_items(rows);
    }
}

static bool take_headings(struct intake *intake, struct error *error)
{
    struct state_columns *columns = &OWNER_OF(intake, struct order_rows, intake)->unpaid.columns;

    if (!order_fields_settle(&intake->headings, intake->titles, error) ||
        !state_columns_find(columns, intake, error)) {
        return false;
    }
    intake_say_columns(intake);
    if (!headings_has(&intake->headings, LINE_AMOUNT)) {
        intake_suggest_column(intake, AMOUNT, "total|amount|金额|总价|货款");
    }
    state_columns_say(columns);
    return true;
}

static bool start(struct order_rows *rows, struct invocation *invocation)
{
    struct heading *fields = rows->intake.headings.at;

    if (invocation_has(invocation, "--expires-in")) {
        fields[CREATED_AT].is_required = true;
    } else {
        fields[EXPIRES_AT].is_required = true;
        fields[CREATED_AT].chosen = TEXT("");
    }
    if (invocation_value(invocation, "--topic").size > ID_BYTES_MAX) {
        return error_set(&invocation->error, "--topic has more than %d bytes", ID_BYTES_MAX);
    }
    return intake_start(&rows->intake, invocation) &&
           (!fields[CREATED_AT].is_required ||
            invocation_duration(invocation, "--expires-in", SECOND_MS, DURATION_MS_MAX,
                                &rows->expires_in_ms)) &&
           invocation_duration(invocation, "--grace", 0, DURATION_MS_MAX, &(int64_t){0});
}

int order_rows_read(struct order_rows *rows, struct invocation *invocation)
{
    rows->intake = (struct intake){order_fields, take_headings, .take_row = take_row};
    rows->unpaid.intake = &rows->intake;
    rows->now_ms = clock_wall_us() / 1000;
    int status = start(rows, invocation) ? source_read(&rows->intake) : EXIT_USAGE;

    order_draft_finish(rows);
    if (status == EXIT_OK) {
        unpaid_finish(&rows->unpaid);
    }
    return status;
}

void order_rows_free(struct order_rows *rows)
{
    spool_free(&rows->orders);
    spool_free(&rows->passed_over);
    spool_free(&rows->lines);
}
