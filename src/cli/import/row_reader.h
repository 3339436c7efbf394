/* The checking half of an import. A source pushes its rows in; the importer takes each row's values
 * out, by the index of their heading. A bad value is reported with its row and the reading goes on,
 * so that one run shows every mistake.
 *
 * The importer sees each row twice: as it arrives, to say what it needs from the catalog, and again
 * from disk once that has been fetched. Nothing on the server is changed from here. */
#ifndef LAPSE_CLI_IMPORT_ROW_READER_H
#define LAPSE_CLI_IMPORT_ROW_READER_H

#include "cli/client/invocation.h"
#include "cli/client/local_time.h"
#include "cli/client/terminal.h"
#include "cli/import/catalog.h"
#include "cli/import/headings.h"

enum money_unit {
    MONEY_MAJOR,
    MONEY_MINOR
};

struct row_reader {
    struct headings headings;
    /* Called once the columns are found. It resolves fields that overlap, and then calls
     * row_reader_say_columns(). */
    bool (*take_headings)(struct row_reader *, struct error *);
    void (*preview_row)(struct row_reader *);
    void (*take_row)(struct row_reader *);

    struct invocation *invocation;
    char decimal_mark; /* 0 if it is not known. */
    int money_unit;    /* Negative if it is not known. */
    struct local_time_hints hints;
    struct cells titles; /* The row of headings. Empty until it is found. */
    bool is_database;
    bool is_own_export; /* So the point in 12.345 is a decimal one. */

    struct spool rows;
    struct catalog catalog;

    int64_t row; /* Its number, as a spreadsheet would show it. */
    struct cells cells;
    struct arena arena; /* Lasts for the row. */

    int64_t errors, warnings;
    int64_t first_money_row;
    bool has_major_money; /* Some sum had decimals or a currency sign. */
    struct progress progress;
};

/* Read the flags that all imports share. */
bool row_reader_start(struct row_reader *reader, struct invocation *invocation);

/* For a source. An empty cell and an absent one are both blank. */
bool row_reader_set_headings(struct row_reader *reader, struct cells row, struct error *error);
void row_reader_add_row(struct row_reader *reader, int64_t number, struct cells row);

bool row_reader_is_prose(const struct row_reader *reader, size_t column);

/* Tell the user which column each field is read from. */
void row_reader_say_columns(const struct row_reader *reader);

/* If a field has no column, point out the headings that have one of `parts`, with '|' between. */
void row_reader_suggest_column(struct row_reader *reader, size_t field, const char *parts);

/* Report on a row: an error stops the import before it changes anything, and a warning does not. */
void row_reader_error(struct row_reader *reader, int64_t row, const char *format, ...)
    PRINTF_LIKE(3, 4);
void row_reader_warn(struct row_reader *reader, int64_t row, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Refuse an id that no new record may have, because a URL cannot hold it. */
void row_reader_check_new_id(struct row_reader *reader, int64_t row, struct text id);

/* After the source's last row: fetch the catalog, give the importer each row, and report the errors
 * that no single row shows. Returns an exit status. */
int row_reader_take_rows(struct row_reader *reader, struct error *error);

void row_reader_free(struct row_reader *reader);

/* EXIT_OK if there has been no error, and at least one row was taken. */
int row_reader_status(struct row_reader *reader, int64_t taken, int64_t skipped);

#endif
