/* The shop's own database as a target: one statement for each event, with the event's parts bound
 * to its :parameters. This is all that MySQL and PostgreSQL have in common. */
#ifndef LAPSE_DELIVERY_SQL_H
#define LAPSE_DELIVERY_SQL_H

#include "delivery/target.h"

#define SQL_PARAMETERS_MAX 64

enum sql_parameter {
    SQL_ID,
    SQL_TYPE,
    SQL_SUBJECT,
    SQL_TOPIC,
    SQL_SEQUENCE,
    SQL_TIME,
    SQL_EVENT,
    SQL_DATA,
    SQL_PAYLOAD,
    SQL_PARAMETER_COUNT
};

struct sql_statement {
    const char *text; /* With the database's own placeholders. */
    size_t count;
    enum sql_parameter parameters[SQL_PARAMETERS_MAX];
    void *prepared; /* The driver's. */
};

enum sql_result {
    SQL_DONE,
    SQL_NO_ROWS, /* Done, and nothing changed. */
    SQL_REFUSED,
    SQL_LOST, /* This connection is of no more use. */
};

/* A driver's own struct starts with this. */
struct sql_target {
    struct target target;
    const struct sql_dialect *dialect;
    const char *given, *dedupe_table;
    struct sql_statement statement, dedupe;
};

struct sql_dialect {
    bool is_mysql; /* It has ? for $1, \ in strings, # comments, and times with no zone. */
    const char *dedupe_start; /* What goes before and after the table's name, */
    const char *dedupe_end;   /* to insert :id unless it is there. */

    enum sql_result (*command)(struct sql_target *target, const char *text, struct error *error);

    /* `values` are C strings, by enum sql_parameter. */
    enum sql_result (*execute)(struct sql_target *target, const struct sql_statement *statement,
                               const char *const *values, struct error *error);
};

extern const struct setting sql_settings[];

/* Replace each :parameter outside quotes and comments. An error continues a sentence about it. */
bool sql_parse(const char *text, bool is_mysql, struct sql_statement *statement,
               struct arena *arena, struct error *error);

bool sql_configure(struct sql_target *target, const struct section *section, struct arena *arena,
                   struct error *error);
bool sql_deliver(struct target *target, struct parcel **parcels, size_t count, struct error *error);

#endif
