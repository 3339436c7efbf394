/* The end of the check for unpaid orders: report those left out, and the doubts that remain. */
#include <inttypes.h>

#include "cli/import/unpaid.h"
#include "cli/import/vocabulary.h"

#define SETTLE_STATE                                                                               \
    "say where the state is with --column 'state=HEADING' (--column state= if all are unpaid)"

static void say_skipped(const struct state_column *column, struct arena *arena)
{
    const char *label = arena_format(arena, "Orders left out by \"%s\"", column->heading.at).at;

    if (column->role == ROLE_PAID_OR_CLOSED) {
        terminal_say("%s: %" PRId64 " with a value.", label, column->skipped.total);
    } else {
        value_counts_say(&column->skipped, label);
    }
}

/* A state that was seen, and is known to mean unpaid. */
static struct text likely_state(const struct state_columns *columns)
{
    struct text likely = TEXT("VALUE,VALUE");

    for (size_t i = 0; i < columns->all.count; i++) {
        const struct state_column *column = &columns->all.at[i];
        likely = role_is_state(column->role) && column->had_unpaid ? TEXT("pending") : likely;
        for (size_t j = 0; j < column->skipped.values.count; j++) {
            if (vocabulary_meaning(column->skipped.values.at[j].value) == MEANS_UNPAID) {
                return column->skipped.values.at[j].value;
            }
        }
    }
    return likely;
}

/* A bare number is more often a telephone's than a time. */
static bool is_time(struct text value)
{
    int64_t number;

    return !text_to_integer(value, &number) &&
           (local_time_parse(value, (struct local_time_hints){true, DATES_DAY_FIRST}, &number) ==
                NULL ||
            local_time_parse(value, (struct local_time_hints){true, DATES_MONTH_FIRST}, &number) ==
                NULL);
}

static void ask_about(struct unpaid *unpaid, const struct state_column *column)
{
    const char *heading = column->heading.at;
    struct first_seen doubt =
        column->doubt.row == 0 && column->had_unpaid ? column->other : column->doubt;
    bool is_some_time = doubt.row == 0 && column->had_nothing && column->filled.row > 0 &&
                        is_time(column->filled.value);

    doubt = is_some_time ? column->filled : doubt;
    if (doubt.row == 0 ||
        (role_is_state(column->role) && column->had_unpaid && unpaid->columns.has_flag)) {
        return;
    }
    if (role_is_state(column->role)) {
        row_reader_error(
            unpaid->reader, doubt.row,
            "\"%s\" has \"%s\", which may not mean unpaid: add its unpaid values to "
            "--state, each as '%s=VALUE', or name the one column to go by with --column "
            "'state=HEADING'",
            heading, doubt.value.at, heading);
    } else if (column->role != ROLE_UNKNOWN || is_some_time) {
        row_reader_error(
            unpaid->reader, doubt.row,
            "\"%s\" has \"%s\", so the order may be paid or closed: skip such orders with "
            "--column 'paid_at=%s', or " SETTLE_STATE,
            heading, doubt.value.at, heading);
    } else {
        row_reader_error(
            unpaid->reader, doubt.row,
            "\"%s\" has \"%s\", and may be a state: name its unpaid values with --state "
            "'%s=VALUE', or " SETTLE_STATE,
            heading, doubt.value.at, heading);
    }
}

void unpaid_finish(struct unpaid *unpaid)
{
    const struct state_columns *columns = &unpaid->columns;

    for (size_t i = 0; i < columns->all.count; i++) {
        if (columns->all.at[i].skipped.total > 0) {
            say_skipped(&columns->all.at[i], &unpaid->reader->invocation->arena);
        }
    }
    if (unpaid->unnamed.row > 0) {
        row_reader_error(unpaid->reader, unpaid->unnamed.row,
                         "state \"%s\" may not mean unpaid: name the states to take, as in --state "
                         "'%.*s', or ignore the states with --column state=",
                         unpaid->unnamed.value.at, TEXT_ARGS(likely_state(columns)));
        return;
    }
    if (unpaid->bare_code.row > 0) {
        row_reader_error(
            unpaid->reader, unpaid->bare_code.row,
            "several columns have a number for a state, and %s may mean unpaid in only "
            "one: write each value of --state as HEADING=VALUE",
            unpaid->bare_code.value.at);
    }
    for (size_t i = 0; i < columns->all.count; i++) {
        ask_about(unpaid, &columns->all.at[i]);
    }
}
