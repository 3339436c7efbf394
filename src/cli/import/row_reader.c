#include "cli/import/row_reader.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/codec.h"
#include "cli/import/vocabulary.h"
#include "core/txn/record.h"

#define REPORTS_MAX       100 /* Of errors, and again of warnings. The rest are only counted. */
#define PROGRESS_GAP_ROWS 1000

bool row_reader_start(struct row_reader *reader, struct invocation *invocation)
{
    int mark = -1, order = DATES_UNSAID;

    reader->invocation = invocation;
    reader->money_unit = -1;
    reader->progress.doing = "Reading";
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        struct argument argument = invocation->arguments.at[i];
        if (argument.flag->kind == FLAG_PAIRS &&
            !headings_choose(&reader->headings, argument.value, &invocation->error)) {
            return false;
        }
    }
    if (!invocation_choice(invocation, "--decimal", (const char *[]){"point", "comma", NULL},
                           &mark) ||
        !invocation_choice(invocation, "--dates",
                           (const char *[]){"day-first", "month-first", NULL}, &order)) {
        return false;
    }
    reader->hints =
        (struct local_time_hints){invocation_has(invocation, "--timezone"), (enum date_order)order};
    reader->decimal_mark = (char)(mark < 0 ? 0 : ".,"[mark]);
    return invocation_choice(invocation, "--money", (const char *[]){"major", "minor", NULL},
                             &reader->money_unit);
}

bool row_reader_set_headings(struct row_reader *reader, struct cells row, struct error *error)
{
    struct arena *arena = &reader->invocation->arena;
    struct text *titles = ARENA_NEW(arena, struct text, row.count);

    for (size_t i = 0; i < row.count; i++) {
        titles[i] = arena_copy(arena, row.at[i]);
    }
    reader->titles = (struct cells){titles, row.count};
    return headings_locate(&reader->headings, reader->titles, error) &&
           reader->take_headings(reader, error);
}

bool row_reader_is_prose(const struct row_reader *reader, size_t column)
{
    const struct headings *headings = &reader->headings;

    for (size_t i = 0; reader->titles.count > 0 && headings->at[i].field != NULL; i++) {
        if (headings->found[i].column == column && headings->at[i].content == CONTENT_PROSE) {
            return true;
        }
    }
    return false;
}

void row_reader_say_columns(const struct row_reader *reader)
{
    const struct headings *headings = &reader->headings;
    struct buffer found = {0};

    for (size_t i = 0; headings->at[i].field != NULL; i++) {
        if (headings_has(headings, i)) {
            buffer_format(&found, "%s%s from \"%s\"", found.size > 0 ? ", " : "",
                          headings->at[i].field, reader->titles.at[headings->found[i].column].at);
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

void row_reader_suggest_column(struct row_reader *reader, size_t field, const char *parts)
{
    const char *name = reader->headings.at[field].field;
    struct buffer list = {0};

    if (headings_has(&reader->headings, field) || headings_is_chosen(&reader->headings, field)) {
        return;
    }
    for (size_t i = 0; i < reader->titles.count; i++) {
        if (has_a_part(vocabulary_normalise(reader->titles.at[i], &reader->arena), parts)) {
            buffer_format(&list, "%s\"%s\"", list.size > 0 ? ", " : "", reader->titles.at[i].at);
        }
    }
    if (list.size > 0) {
        terminal_say("No %s is read. Pass --column '%s=HEADING' if it is in %.*s.", name, name,
                     TEXT_ARGS(buffer_text(&list)));
    }
    arena_free(&reader->arena);
    buffer_free(&list);
}

/* A spooled row is its cells, each after its size. */
static void spool_row(struct row_reader *reader)
{
    char storage[1024];
    struct buffer bytes = buffer_over(storage, sizeof storage);

    for (size_t i = 0; i < reader->cells.count; i++) {
        codec_write_varint(&bytes, reader->cells.at[i].size);
        buffer_add(&bytes, reader->cells.at[i]);
    }
    spool_add(&reader->rows, (struct spool_entry){reader->row, .body = buffer_text(&bytes)});
    buffer_free(&bytes);
}

static struct cells unspool_row(struct text bytes, struct text *cells)
{
    size_t count = 0;

    for (struct codec codec = {.in = bytes}; codec.in.size > 0;) {
        cells[count++] = codec_read_bytes(&codec);
    }
    return (struct cells){cells, count};
}

static void end_row(struct row_reader *reader)
{
    arena_free(&reader->arena);
    if (reader->row % PROGRESS_GAP_ROWS == 0) {
        progress_add(&reader->progress, PROGRESS_GAP_ROWS);
    }
}

void row_reader_add_row(struct row_reader *reader, int64_t number, struct cells row)
{
    while (row.count > 0 && row.at[row.count - 1].size == 0) {
        row.count--;
    }
    reader->row = number;
    reader->cells = row;
    if (row.count > reader->titles.count) {
        row_reader_error(
            reader, number,
            "has %zu cells, under %zu headings: put quotes around a value that holds the "
            "separator",
            row.count, reader->titles.count);
    } else if (row.count > 0) {
        reader->preview_row(reader);
        spool_row(reader);
    }
    end_row(reader);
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

void row_reader_error(struct row_reader *reader, int64_t row, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    report(&reader->errors, row, format, arguments);
    va_end(arguments);
}

void row_reader_warn(struct row_reader *reader, int64_t row, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    report(&reader->warnings, row, format, arguments);
    va_end(arguments);
}

void row_reader_check_new_id(struct row_reader *reader, int64_t row, struct text id)
{
    if (!id_is_addressable(id)) {
        row_reader_error(reader, row, "\"%.*s\" cannot be an id, because a URL cannot hold it",
                         TEXT_ARGS(id));
    }
}

static void check_money_unit(struct row_reader *reader)
{
    /* A hundredfold error in an order's amount would turn its payment into a refund. */
    if (reader->money_unit < 0 && !reader->has_major_money && reader->first_money_row) {
        row_reader_error(reader, reader->first_money_row,
                         "no sum of money has decimals, so 1999 could mean 1999.00 or 19.99: pass "
                         "--money major or --money minor");
    }
}

int row_reader_take_rows(struct row_reader *reader, struct error *error)
{
    struct text *cells = ARENA_NEW(&reader->invocation->arena, struct text, reader->titles.count);
    int status = catalog_fetch(&reader->catalog, &reader->invocation->remote, error);
    struct spool_entry entry;

    if (status != EXIT_OK) {
        return status;
    }
    reader->progress = (struct progress){.doing = "Checking"};
    for (spool_rewind(&reader->rows); spool_next(&reader->rows, &entry);) {
        reader->row = entry.row;
        reader->cells = unspool_row(entry.body, cells);
        reader->take_row(reader);
        end_row(reader);
    }
    check_money_unit(reader);
    return spool_is_ok(&reader->rows, error) && catalog_is_ok(&reader->catalog, error)
               ? EXIT_OK
               : EXIT_FAILED;
}

void row_reader_free(struct row_reader *reader)
{
    spool_free(&reader->rows);
    catalog_free(&reader->catalog);
}

int row_reader_status(struct row_reader *reader, int64_t taken, int64_t skipped)
{
    struct error *error = &reader->invocation->error;

    if (reader->warnings > REPORTS_MAX) {
        terminal_say("There were %" PRId64 " remarks on rows, of which %d are shown.",
                     reader->warnings, REPORTS_MAX);
    }
    if (reader->errors > 0) {
        return FAIL(EXIT_USAGE, error, COUNTED " to mend. Nothing was changed",
                    COUNTED_ARGS(reader->errors, "fault"));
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
