#include "source/watch/row.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/field.h"
#include "base/json_reader.h"
#include "base/json_writer.h"
#include "base/timestamp.h"

#define TOO_LARGE "has more than 64 KiB as JSON: select fewer columns"

#define NEVER_NUMBER_MIN 9e18 /* Shops write the largest BIGINT for "never". */

const char *row_read_id(struct text cell, enum column_type type, char id[ID_BYTES_MAX + 1])
{
    char storage[ID_BYTES_MAX + 1];
    struct buffer hex = buffer_over(storage, sizeof storage);
    const char *advice = NULL;

    if (type == COLUMN_BYTES && cell.at != NULL) {
        buffer_add_hex_bytes(&hex, (struct text){cell.at, MIN(cell.size, ID_BYTES_MAX)});
        cell = buffer_text(&hex);
    }
    if (cell.at == NULL) {
        advice = "has a null `id`";
    } else if (cell.size > ID_BYTES_MAX) {
        advice = "has an `id` of more than 128 bytes";
    } else if (!text_is_utf8(cell) || memchr(cell.at, '\0', cell.size) != NULL) {
        advice = "has an `id` that is not text";
    }
    snprintf(id, ID_BYTES_MAX + 1, "%.*s", TEXT_ARGS(cell));
    buffer_free(&hex);
    return advice;
}

const char *row_read_at(struct text cell, enum column_type type, int64_t *at_ms)
{
    char digits[64];

    snprintf(digits, sizeof digits, "%.*s", TEXT_ARGS(cell));
    double number = strtod(digits, NULL);
    if (type == COLUMN_NUMBER && number < (double)UNIX_MILLISECONDS_MIN) {
        number *= SECOND_MS;
    }
    *at_ms = ABSENT;
    if (type == COLUMN_NUMBER && number > 0 && number < (double)UNIX_MILLISECONDS_MIN) {
        return "has an `at` that is too small for a Unix time"; /* As 20261111 is. */
    }
    if (type == COLUMN_NUMBER && number > TIMESTAMP_MS_MAX && number < NEVER_NUMBER_MIN) {
        return "has an `at` that is too large for Unix seconds or milliseconds";
    }
    if (number >= DAY_MS && number <= TIMESTAMP_MS_MAX) {
        *at_ms = (int64_t)number;
        *at_ms += (double)*at_ms < number;
    }
    return NULL;
}

/* NaN, a number with ZEROFILL and JSON that is too deep stay text. */
static void write_cell(struct buffer *out, enum column_type type, struct text cell)
{
    struct text json = cell.at && (type == COLUMN_NUMBER || type == COLUMN_JSON)
                           ? json_or_absent(cell)
                           : TEXT_ABSENT;

    if (cell.at == NULL || json.at != NULL) {
        json_raw(out, json);
    } else if (type == COLUMN_BOOLEAN) {
        json_boolean(out, text_equal(cell, TEXT("t")));
    } else if (type == COLUMN_BYTES) {
        json_open(out, '"');
        buffer_add_hex_bytes(out, cell);
        json_close(out, '"');
    } else {
        json_string(out, cell);
    }
}

const char *row_write_payload(const struct query_column *columns, const struct text *cells,
                              size_t count, struct buffer *out)
{
    json_open(out, '{');
    for (size_t i = 0; i < count; i++) {
        if (out->size + cells[i].size > DATA_BYTES_MAX) {
            return TOO_LARGE;
        }
        json_string(out, columns[i].name);
        buffer_add_byte(out, ':');
        write_cell(out, columns[i].type, cells[i]);
    }
    json_close(out, '}');
    return out->size > DATA_BYTES_MAX ? TOO_LARGE : NULL;
}
