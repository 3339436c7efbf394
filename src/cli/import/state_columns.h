/* The columns that could tell whether an order is unpaid, each with the part that it plays in this
 * file. That depends on its heading, on the other headings, and on --column and --state. */
#ifndef LAPSE_CLI_IMPORT_STATE_COLUMNS_H
#define LAPSE_CLI_IMPORT_STATE_COLUMNS_H

#include "cli/import/row.h"
#include "cli/import/value_counts.h"

enum role {
    ROLE_NONE,
    ROLE_STATE,          /* Each of its values must be understood. */
    ROLE_STATE_OR_PLACE, /* The same, but for those that look like a place. */
    ROLE_SECOND_STATE,   /* Beside the one that was chosen: only words such as "paid" count. */
    ROLE_PAID_OR_CLOSED, /* Any value means that the order was paid or closed. */
    ROLE_AFTER_PAYMENT,  /* Any value is a doubt, on a row that has no state. */
    ROLE_PAYMENT_DETAIL, /* The same, and a word such as "paid" is one on any row. */
    ROLE_UNKNOWN,        /* A word such as "paid" is a doubt. */
};

static inline bool role_is_state(enum role role)
{
    return role == ROLE_STATE || role == ROLE_STATE_OR_PLACE;
}

/* The other roles can only raise a doubt. */
static inline bool role_decides(enum role role)
{
    return role_is_state(role) || role == ROLE_SECOND_STATE || role == ROLE_PAID_OR_CLOSED;
}

struct first_seen {
    int64_t row; /* 0 if there has been none. */
    struct text value;
};

struct state_column {
    size_t index;
    struct text heading;
    enum role role;

    bool had_unpaid;          /* Some value of it was known to mean unpaid. */
    struct first_seen doubt;  /* The first value that was not understood. */
    struct first_seen other;  /* In an unknown column, the first that did not mean unpaid. */
    bool had_nothing;         /* In an unknown column, some row had no value, */
    struct first_seen filled; /* and this is the first that had one. */
    struct value_counts skipped;
};

/* One of the values of --state. */
struct named_state {
    struct text value;
    size_t column; /* NO_COLUMN if it is for any. */
};

struct state_columns {
    VECTOR_OF(struct state_column) all;
    VECTOR_OF(struct named_state) named;
    bool has_flag;      /* Without --state, `named` has only "pending". */
    size_t state_count; /* Of the columns whose heading is surely a state's. */
    bool has_address, has_paid_time;
};

/* Everything is kept in the invocation's arena. */
bool state_columns_find(struct state_columns *columns, const struct row_reader *reader,
                        struct error *error);

/* Tell the user which columns decide. */
void state_columns_say(const struct state_columns *columns);

#endif
