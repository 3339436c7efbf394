#include "cli/import/intake.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "cli/import/vocabulary.h"
#include "core/txn/record.h"

#define REPORTS_MAX       100 /* Of faults, and again of remarks. The rest are only counted. */
#define PROGRESS_GAP_ROWS 1000

bool intake_start(struct intake *intake, struct invocation *invocation)
{
    int mark = -1, order = DATES_UNSAID;

    intake->invocation = invocation;
    intake->money_unit = -1;
    intake->progress.doing = "Reading";
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        struct argument argument = invocation->arguments.at[i];
        if (argument.flag->kind == FLAG_PAIRS &&
            !headings_choose(&intake->headings, argument.value, &invocation->error)) {
            return false;
        }
    }
    if (!invocation_choice(invocation, "--decimal", (const char *[]){"point", "comma", NULL},
                           &mark) ||
        !invocation_choice(invocation, "--dates",
                           (const char *[]){"day-first", "month-first", NULL}, &order)) {
        return false;
    }
    intake->hints =
        (struct local_time_hints){invocation_has(invocation, "--timezone"), (enum date_order)order};
    intake->decimal_mark = (char)(mark < 0 ? 0 : ".,"[mark]);
    return invocation_choice(invocation, "--money", (const char *[]){"major", "minor", NULL},
                             &intake->money_unit);
}

bool intake_headings(struct intake *intake, struct cells row, struct error *error)
{
    struct arena *arena = &intake->invocation->arena;
    struct text *titles = ARENA_NEW(arena, struct text, row.count);

    for (size_t i = 0; i < row.count; i++) {
        titles[i] = arena_copy(arena, row.at[i]);
    }
    intake->titles = (struct cells){titles, row.count};
    return headings_locate(&intake->headings, intake->titles, error) &&
           intake->take_headings(intake, error);
}

bool intake_is_prose(const struct intake *intake, size_t column)
{
    const struct headings *headings = &intake->headings;

    for (size_t i = 0; intake->titles.count > 0 && headings->at[i].field != NULL; i++) {
        if (headings->found[i].column == column && headings->at[i].content == CONTENT_PROSE) {
            return true;
        }
    }
    return false;
}

void intake_say_columns(const struct intake *intake)
{
    const struct headings *headings = &intake->headings;
    struct buffer found = {0};

    for (size_t i = 0; headings->at[i].field != NULL; i++) {
        if (headings_has(headings, i)) {
            buffer_format(&found, "%s%s from \"%s\"", found.size > 0 ? ", " : "",
                          headings->at[i].field, intake->titles.at[headings->found[i].column].at);
        }
    }
    terminal_say("Reading %.*s.", TEXT_ARGS(buffer_text(&found)));
    buffer_free(&found);
}

static bool has_a_part(const char *heading, const char *parts)
{
    for (struct text rest = text_of(parts); rest.at != NULL;) {
        struct text part = text_split(&rest, '|');
        if (memmem(heading, strlen(heading), part.at, part.size) != NULL) {
            return true;
        }
    }
    return false;
}

void intake_suggest_column(struct intake *intake, size_t field, const char *parts)
{
    const char *name = intake->headings.at[field].field;
    struct buffer list = {0};

    if (headings_has(&intake->headings, field) || headings_is_chosen(&intake->headings, field)) {
        return;
    }
    for (size_t i = 0; i < intake->titles.count; i++) {
        if (has_a_part(vocabulary_squeeze(intake->titles.at[i], &intake->arena), parts)) {
            buffer_format(&list, "%s\"%s\"", list.size > 0 ? ", " : "", intake->titles.at[i].at);
        }
    }
    if (list.size > 0) {
        terminal_say("No %s is read. Pass --column '%s=HEADING' if it is in %.*s.", name, name,
                     TEXT_ARGS(buffer_text(&list)));
    }
    arena_free(&intake->arena);
    buffer_free(&list);
}

void intake_row(struct intake *intake, int64_t number, struct cells row)
{
    while (row.count > 0 && row.at[row.count - 1].size == 0) {
        row.count--;
    }
    intake->row = number;
    intake->cells = row;
    if (row.count > intake->titles.count) {
        intake_fault(intake, number,
                     "has %zu cells, under %zu headings: put quotes around a value that holds the "
                     "separator",
                     row.count, intake->titles.count);
    } else if (row.count > 0) {
        intake->take_row(intake);
    }
    arena_free(&intake->arena);
    if (number % PROGRESS_GAP_ROWS == 0) {
        progress_add(&intake->progress, PROGRESS_GAP_ROWS);
    }
}

PRINTF_LIKE(3, 0)
static void report(int64_t *count, int64_t row, const char *format, va_list arguments)
{
    char message[sizeof(struct error)];

    if (++*count <= REPORTS_MAX) {
        vsnprintf(message, sizeof message, format, arguments);
        terminal_say("row %" PRId64 ": %s", row, message);
    } else if (*count == REPORTS_MAX + 1) {
        terminal_say("Further rows like these are counted, and not shown.");
    }
}

void intake_fault(struct intake *intake, int64_t row, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    report(&intake->faults, row, format, arguments);
    va_end(arguments);
}

void intake_remark(struct intake *intake, int64_t row, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    report(&intake->remarks, row, format, arguments);
    va_end(arguments);
}

void intake_check_new_id(struct intake *intake, int64_t row, struct text id)
{
    if (!id_is_addressable(id)) {
        intake_fault(intake, row, "\"%.*s\" cannot be an id, because a URL cannot hold it",
                     TEXT_ARGS(id));
    }
}

void intake_finish(struct intake *intake)
{
    /* A hundredfold error in an order's amount would turn its payment into a refund. */
    if (intake->money_unit < 0 && !intake->has_major_money && intake->first_money_row) {
        intake_fault(intake, intake->first_money_row,
                     "no sum of money has decimals, so 1999 could mean 1999.00 or 19.99: pass "
                     "--money major or --money minor");
    }
}

int intake_verdict(struct intake *intake, int64_t taken, int64_t skipped)
{
    struct error *error = &intake->invocation->error;

    if (intake->remarks > REPORTS_MAX) {
        terminal_say("There were %" PRId64 " remarks on rows, of which %d are shown.",
                     intake->remarks, REPORTS_MAX);
    }
    if (intake->faults > 0) {
        return FAIL(EXIT_USAGE, error, COUNTED " to mend. Nothing was changed",
                    COUNTED_ARGS(intake->faults, "fault"));
    }
    if (taken > 0) {
        return EXIT_OK;
    }
    return skipped == 0
               ? FAIL(EXIT_NOT_FOUND, error,
                      "there is nothing to import: there are no rows under the headings")
               : FAIL(EXIT_NOT_FOUND, error,
                      "there is nothing to import: %" PRId64 " skipped, and none taken", skipped);
}
