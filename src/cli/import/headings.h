/* Finding the fields of an import among a file's columns. A heading matches in any case, with or
 * without its spaces, dashes and underscores, and with or without a unit in brackets. A field's own
 * name beats its other names, which are ranked, and a choice between equals is left to the user. */
#ifndef LAPSE_CLI_IMPORT_HEADINGS_H
#define LAPSE_CLI_IMPORT_HEADINGS_H

#include "base/arena.h"
#include "base/error.h"

#define HEADINGS_MAX   24
#define NAME_RANKS_MAX 6
#define NO_COLUMN      SIZE_MAX

enum content {
    CONTENT_CODE,
    CONTENT_PROSE, /* An apostrophe at its start is its own. */
    CONTENT_COUNT,
    CONTENT_MONEY,
    CONTENT_TIME,
};

/* Names of one rank, with '|' between. */
struct names {
    const char *list;
    const char *beside; /* If set, they count only in a file that also has one of these. */
    bool is_major;      /* The shops that use them write 20 for 20.00. */
    bool is_sum_paid;   /* Some shops keep it at zero until the order is paid. */
};

struct heading {
    const char *field;
    struct names other_names[NAME_RANKS_MAX]; /* The best first. */
    enum content content;
    bool is_required;
    bool is_only_if_chosen; /* It has a column only if one is chosen. */
    bool may_tie;           /* Of two equal columns it has the first, and the importer decides. */
    struct text chosen;     /* By --column. Empty, and not absent, if the field is to be ignored. */
};

struct found_column {
    size_t column;              /* Or NO_COLUMN. */
    struct text unit;           /* What the heading has in brackets, if that is a unit. */
    bool is_major, is_sum_paid; /* As in the names that it was found by. */
    size_t rival;               /* Another column that is just as like it, or NO_COLUMN. */
};

struct headings {
    struct heading at[HEADINGS_MAX]; /* Ends at the first without a field. */
    struct found_column found[HEADINGS_MAX];
};

struct cells {
    const struct text *at;
    size_t count;
};

/* Take a --column: FIELD=HEADING. */
bool headings_choose(struct headings *headings, struct text pair, struct error *error);

/* How many of the fields a row names. */
size_t headings_count_in(const struct headings *headings, struct cells row);

/* The columns found borrow from `row`. */
bool headings_locate(struct headings *headings, struct cells row, struct error *error);

/* Say that a field has no column, and how to name one. Returns false. */
bool headings_fail_missing(const struct heading *heading, struct cells row, struct error *error);

/* Say that a field has a rival, and how to choose. Returns false. */
bool headings_fail_tie(const struct headings *headings, size_t field, struct cells row,
                       struct error *error);

/* Whether the row has one of these headings, with '|' between. */
bool headings_has_one_of(struct cells row, const char *names);

static inline bool headings_has(const struct headings *headings, size_t field)
{
    return headings->found[field].column != NO_COLUMN;
}

static inline bool headings_is_chosen(const struct headings *headings, size_t field)
{
    return headings->at[field].chosen.at != NULL;
}

/* The user has said that the field is in no column. */
static inline bool headings_is_ignored(const struct headings *headings, size_t field)
{
    return headings_is_chosen(headings, field) && !headings_has(headings, field);
}

/* Forget a field's column, unless the user chose it. */
void headings_drop(struct headings *headings, size_t field);

#endif
