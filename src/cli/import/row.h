/* The values of a reader's current row, by the index of their field. A function that finds a value
 * wrong reports that to the reader itself. Texts are valid until the next row. */
#ifndef LAPSE_CLI_IMPORT_ROW_H
#define LAPSE_CLI_IMPORT_ROW_H

#include "cli/import/row_reader.h"

/* Report an error in one value; `advice` is the rest of a sentence about it. */
void row_refuse(struct row_reader *reader, size_t field, const char *advice);

/* The same as a warning. */
void row_remark(struct row_reader *reader, size_t field, const char *advice);

/* Each gives an absent text, or ABSENT, for a value that is blank or wrong. */
struct text row_text(struct row_reader *reader, size_t field, size_t bytes_max);
struct text row_id(struct row_reader *reader, size_t field);
int64_t row_quantity(struct row_reader *reader, size_t field);
int64_t row_money(struct row_reader *reader, size_t field, struct text currency);
struct text row_currency(struct row_reader *reader, size_t field);
int64_t row_time(struct row_reader *reader, size_t field);

/* A quantity that may be negative. False for a value that is blank or wrong. */
bool row_balance(struct row_reader *reader, size_t field, int64_t *balance);

struct sum {
    int64_t amount; /* In minor units, without its sign. */
    bool is_negative;
    bool shows_major; /* It has decimals or a currency's sign, or its heading tells. */
    bool needs_unit;  /* It would be another amount in the other unit. */
};

/* The halves of row_money(), for a value that is not blank. The first reports nothing, and returns
 * NULL or advice. The second counts the sum towards the question of major or minor units. */
const char *row_try_sum(struct row_reader *reader, size_t field, struct text currency,
                        struct sum *sum);
void row_note_sum(struct row_reader *reader, struct sum sum);

/* The values, unchecked. Each is absent if it is blank. */
struct text row_cell(const struct row_reader *reader, size_t column);
struct text row_value(const struct row_reader *reader, size_t field);

bool row_is_blank(const struct row_reader *reader, size_t field);

/* Whether the value is the word that labels the sums at the foot of a report. */
bool row_is_total(const struct row_reader *reader, size_t field);
bool row_starts_with_total(const struct row_reader *reader);

#endif
