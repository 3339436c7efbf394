/* Finding the fields of an import among a file's columns. A heading matches in any case, with or
 * without its spaces, dashes and underscores. A field's own name beats its other names, and a
 * choice between equals is left to the user. */
#ifndef LAPSE_CLIENT_IMPORT_HEADINGS_H
#define LAPSE_CLIENT_IMPORT_HEADINGS_H

#include "base/arena.h"
#include "base/error.h"

#define HEADINGS_MAX 16
#define NO_COLUMN    SIZE_MAX

struct heading {
    const char *field;
    const char *other_names; /* With '|' between. */
    bool is_required;
    struct text chosen; /* By --column. Empty, and not absent, if the field is to be ignored. */
};

struct headings {
    struct heading at[HEADINGS_MAX]; /* Ends at the first without a field. */
    size_t columns[HEADINGS_MAX];    /* Where each was found, or NO_COLUMN. */
};

struct cells {
    const struct text *at;
    size_t count;
};

/* Take a --column: FIELD=HEADING. */
bool headings_choose(struct headings *headings, struct text pair, struct error *error);

/* How many of the fields a row names. */
size_t headings_count_in(const struct headings *headings, struct cells row);

bool headings_locate(struct headings *headings, struct cells row, struct error *error);

#endif
