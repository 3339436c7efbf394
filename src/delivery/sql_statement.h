/* The shop's SQL statement: its :parameters, and the value that an event gives each. No value is
 * ever pasted into the text. */
#ifndef LAPSE_DELIVERY_SQL_STATEMENT_H
#define LAPSE_DELIVERY_SQL_STATEMENT_H

#include "base/error.h"
#include "delivery/message.h"

#define SQL_PARAMETERS_MAX 64

/* The parts of an event. Those from SQL_EVENT on are JSON, and have members. */
enum sql_part {
    SQL_ID,
    SQL_TYPE,
    SQL_SUBJECT,
    SQL_TOPIC,
    SQL_SEQUENCE,
    SQL_TIME,
    SQL_EVENT,
    SQL_DATA,
    SQL_PAYLOAD,
};

/* Whether a parameter stands alone against a column. */
enum sql_place {
    SQL_PLACE_OTHER,
    SQL_PLACE_EQUAL, /* id = :payload.id */
    SQL_PLACE_LIST,  /* id IN (:payload.a, :payload.b) */
};

struct sql_parameter {
    enum sql_part part;
    struct text path; /* The names of members, with dots between; absent for the whole part. */
    enum sql_place place;
};

/* What a statement does, by its verb or the one that follows its WITH. */
enum sql_kind {
    SQL_KIND_CHANGE,           /* It changes rows, and the server says how many. */
    SQL_KIND_UNCOUNTED_CHANGE, /* MariaDB's RETURNING, which may also give rows that it left. */
    SQL_KIND_QUERY,
    SQL_KIND_CALL,
    SQL_KIND_OTHER,
};

struct sql_statement {
    const char *text; /* With the database's own placeholders. */
    enum sql_kind kind;
    size_t count;
    struct sql_parameter parameters[SQL_PARAMETERS_MAX];
};

enum sql_value_type {
    SQL_VALUE_NULL,
    SQL_VALUE_TEXT, /* The database converts it to the type that its place needs. */
    SQL_VALUE_BOOLEAN,
    SQL_VALUE_INTEGER,
    SQL_VALUE_NUMBER, /* Any other number, as JSON spells it. */
    SQL_VALUE_TIME,
};

struct sql_value {
    enum sql_value_type type;
    struct text text; /* Followed by a NUL. A time is in RFC 3339, and a null is absent. */
    int64_t integer;  /* An integer, 1 or 0 for a boolean, or a time's milliseconds since 1970. */
};

/* Read a text that is one :parameter, and borrow from it. An error continues a sentence about the
 * text. */
bool sql_parameter_parse(const char *text, struct sql_parameter *parameter, struct error *error);

/* False if the event lacks the member. The error continues a sentence about what needs it. */
bool sql_parameter_bind(const struct sql_parameter *parameter, const struct message *message,
                        struct sql_value *value, struct arena *arena, struct error *error);

/* Replace each :parameter outside quotes and comments. `statement` borrows from `text`. An error
 * continues a sentence about the statement. */
bool sql_statement_parse(const char *text, bool is_mysql, struct sql_statement *statement,
                         struct arena *arena, struct error *error);

/* Give each parameter its value. False if the event lacks a member that one of them names. */
bool sql_statement_bind(const struct sql_statement *statement, const struct message *message,
                        struct sql_value *values, struct arena *arena, struct error *error);

#endif
