/* As much of the syntax of MySQL and PostgreSQL as it takes to tell code from quotations and
 * comments, and the spelling of a session's time zone. */
#ifndef LAPSE_NET_SQL_TEXT_H
#define LAPSE_NET_SQL_TEXT_H

#include "base/arena.h"

#define SQL_WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
#define SQL_BLANKS          " \t\r\n"

/* Just past the quotation, comment, cast or other character at `at`; NULL if it is not closed. */
const char *sql_past_token(const char *at, bool is_mysql);

/* The first character that is not a blank, or in a comment. */
const char *sql_skip_blanks(const char *at, bool is_mysql);

/* The name of the :parameter at `at`, with its members and without its colon; absent if there is
 * none. */
struct text sql_parameter_name(const char *at);

/* Whether only blanks, comments and semicolons are left. */
bool sql_is_rest_blank(const char *at, bool is_mysql);

/* Each returns NULL, or what is wrong as the rest of a sentence about the setting. A table's name
 * that passes can stand in a statement as it is. */
const char *sql_check_table(const char *table);
const char *sql_check_zone(const char *zone);

/* The command that gives a session a zone that has passed the check. In PostgreSQL it lasts for the
 * transaction, so that a pooler passes it on to nobody. */
struct text sql_zone_command(const char *zone, bool is_mysql, struct arena *arena);

/* The same zone as what follows TIME ZONE in PostgreSQL's SET. */
struct text sql_postgres_zone(const char *zone, struct arena *arena);

#endif
