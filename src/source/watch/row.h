/* The cells of a watch's row, as an id, a time and a payload. */
#ifndef LAPSE_SOURCE_WATCH_ROW_H
#define LAPSE_SOURCE_WATCH_ROW_H

#include "core/txn/limits.h"
#include "source/database.h"

/* A Unix time from this one on is in milliseconds. That is 1973, or else the year 5138. */
#define UNIX_MILLISECONDS_MIN INT64_C(100000000000)

/* Each of these returns NULL, or what is wrong as the rest of a sentence about the row. */

const char *row_read_id(struct text cell, enum column_type type, char id[ID_BYTES_MAX + 1]);

/* `cell` is a Unix time of the shop's if `type` is a number, and otherwise the database's count of
 * milliseconds. `*at_ms` is ABSENT for a row that is never due. */
const char *row_read_at(struct text cell, enum column_type type, int64_t *at_ms);

/* A JSON object with a member for each column. A number keeps its digits, a time is the database's
 * own text, and a binary string is in hexadecimal. */
const char *row_write_payload(const struct query_column *columns, const struct text *cells,
                              size_t count, struct buffer *out);

#endif
