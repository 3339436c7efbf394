/* The checking half of an import. A source pushes its rows in; the importer takes each row's values
 * out, by the index of their heading. A bad value is reported with its row and the reading goes on,
 * so that one run shows all there is to mend. */
#ifndef LAPSE_CLI_IMPORT_INTAKE_H
#define LAPSE_CLI_IMPORT_INTAKE_H

#include "cli/client/invocation.h"
#include "cli/client/local_time.h"
#include "cli/client/terminal.h"
#include "cli/import/headings.h"

enum money_unit {
    MONEY_MAJOR,
    MONEY_MINOR
};

struct intake {
    struct headings headings;
    /* Once the fields are found: settle among them, and then call intake_say_columns(). */
    bool (*take_headings)(struct intake *, struct error *);
    void (*take_row)(struct intake *);

    struct invocation *invocation;
    char decimal_mark; /* 0 if it is not known. */
    int money_unit;    /* Negative if it is not known. */
    struct local_time_hints hints;
    struct cells titles; /* The row of headings. Empty until it is found. */
    bool is_database;

    int64_t row; /* Its number, as a spreadsheet would show it. */
    struct cells cells;
    struct arena arena; /* Lasts for the row. */

    int64_t faults, remarks;
    int64_t first_money_row;
    bool has_major_money; /* Some sum had decimals or a sign. */
    struct progress progress;
};

/* Read the flags that all imports share. */
bool intake_start(struct intake *intake, struct invocation *invocation);

/* For a source. An empty cell and an absent one are both blank. */
bool intake_headings(struct intake *intake, struct cells row, struct error *error);
void intake_row(struct intake *intake, int64_t number, struct cells row);

bool intake_is_prose(const struct intake *intake, size_t column);

/* Tell the user which column each field is read from. */
void intake_say_columns(const struct intake *intake);

/* If a field has no column, point out the headings that have one of `parts`, with '|' between. */
void intake_suggest_column(struct intake *intake, size_t field, const char *parts);

/* Report on a row: a fault stops the import before it changes anything, and a remark does not. */
void intake_fault(struct intake *intake, int64_t row, const char *format, ...) PRINTF_LIKE(3, 4);
void intake_remark(struct intake *intake, int64_t row, const char *format, ...) PRINTF_LIKE(3, 4);

/* Refuse an id that no new record may have, because a URL cannot hold it. */
void intake_check_new_id(struct intake *intake, int64_t row, struct text id);

/* After the last row: report what only the whole can show. */
void intake_finish(struct intake *intake);

/* EXIT_OK if there has been no fault, and `taken` rows are not none. */
int intake_verdict(struct intake *intake, int64_t taken, int64_t skipped);

#endif
