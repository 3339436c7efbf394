#include "cli/import/row.h"

#include "base/currency.h"
#include "cli/client/decimal.h"
#include "cli/import/vocabulary.h"
#include "core/txn/limits.h"
#include "core/txn/record.h"

#define SHOWN_WIDTH_MAX 60

struct text row_cell(const struct row_reader *reader, size_t column)
{
    return column < reader->cells.count && reader->cells.at[column].size > 0
               ? reader->cells.at[column]
               : TEXT_ABSENT;
}

struct text row_value(const struct row_reader *reader, size_t field)
{
    enum content content = reader->headings.at[field].content;
    struct text value = row_cell(reader, reader->headings.found[field].column);
    bool is_figure = content == CONTENT_MONEY || content == CONTENT_TIME;

    return is_figure && vocabulary_is_placeholder(value) ? TEXT_ABSENT : value;
}

bool row_is_blank(const struct row_reader *reader, size_t field)
{
    return row_value(reader, field).at == NULL;
}

static bool is_total_label(struct text text)
{
    static const char *const names[] = {"total",  "total:", "totals", "grand total", "合计",
                                        "合计：", "总计",   "总计：", NULL};

    return text_choice_caseless(text, names) >= 0;
}

bool row_is_total(const struct row_reader *reader, size_t field)
{
    return is_total_label(row_value(reader, field));
}

bool row_starts_with_total(const struct row_reader *reader)
{
    size_t column = 0;

    while (column < reader->cells.count && reader->cells.at[column].size == 0) {
        column++;
    }
    return is_total_label(row_cell(reader, column));
}

void row_refuse(struct row_reader *reader, size_t field, const char *advice)
{
    const char *name = reader->headings.at[field].field;
    struct text value = row_value(reader, field);
    struct buffer shown = {0};

    if (value.at == NULL) {
        row_reader_error(reader, reader->row, "%s %s", name, advice);
        return;
    }
    terminal_add(&shown, value, SHOWN_WIDTH_MAX);
    row_reader_error(reader, reader->row, "%s \"%.*s\" %s", name, TEXT_ARGS(buffer_text(&shown)),
                     advice);
    buffer_free(&shown);
}

static bool passes(struct row_reader *reader, size_t field, const char *advice)
{
    if (advice != NULL) {
        row_refuse(reader, field, advice);
    }
    return advice == NULL;
}

struct text row_text(struct row_reader *reader, size_t field, size_t bytes_max)
{
    struct text text = row_value(reader, field);
    const char *advice = NULL;

    if (text.size > bytes_max) {
        advice = arena_format(&reader->arena, "has more than %zu bytes", bytes_max).at;
    } else if (text.at != NULL && (!text_is_utf8(text) || memchr(text.at, '\0', text.size))) {
        advice = "is not text";
    }
    return passes(reader, field, advice) ? text : TEXT_ABSENT;
}

static bool is_made_of(struct text text, const char *bytes)
{
    for (size_t i = 0; text.at != NULL && i < text.size; i++) {
        if (strchr(bytes, text.at[i]) == NULL) {
            return false;
        }
    }
    return text.size > 0;
}

/* 6.9E+12 is what a spreadsheet leaves of a barcode. With no mark or plus, 12E4 may be meant. */
static bool is_scientific(struct text text)
{
    struct text exponent = text;
    struct text mantissa = text_split_mantissa(&exponent);
    bool has_plus = exponent.at != NULL && text_take(&exponent, TEXT("+"));

    return is_made_of(mantissa, "0123456789.,") && is_made_of(exponent, "0123456789") &&
           (has_plus || (mantissa.size > 2 && strchr(".,", mantissa.at[1]) != NULL));
}

struct text row_id(struct row_reader *reader, size_t field)
{
    struct text id = row_text(reader, field, ID_BYTES_MAX);

    if (id.at != NULL && is_scientific(id)) {
        row_refuse(reader, field,
                   "has lost digits to a spreadsheet: format the column as text, and fill it "
                   "again from the original");
        return TEXT_ABSENT;
    }
    return id;
}

/* The value, with full-width characters as ASCII. */
static struct text narrow_value_of(struct row_reader *reader, size_t field)
{
    struct text text = row_value(reader, field);
    struct buffer narrow = {0};

    if (text.at == NULL || memchr(text.at, 0xEF, text.size) == NULL) {
        return text;
    }
    while (text.size > 0) {
        buffer_add_byte(&narrow, (char)vocabulary_take_byte(&text));
    }
    return buffer_move(&narrow, &reader->arena);
}

/* Write 1.2550E+02 as 125.50. Absent unless its digits reach the last of `places`: a spreadsheet
 * may have rounded away those that are missing. */
static struct text expand_exponent(struct text text, int places, struct arena *arena)
{
    struct text power = text;
    struct text digits = text_split_mantissa(&power);
    int64_t shift;

    text_take(&power, TEXT("+"));
    if (digits.size < 3 || strchr(".,", digits.at[1]) == NULL || !text_to_integer(power, &shift) ||
        shift > (int64_t)digits.size - 2 - places) {
        return TEXT_ABSENT;
    }
    struct text fraction = text_after(digits, 2 + (size_t)shift);
    return arena_format(arena, "%c%.*s.%.*s", digits.at[0], (int)shift, digits.at + 2,
                        TEXT_ARGS(fraction));
}

static bool read_decimal(struct row_reader *reader, size_t field, struct text text, int places,
                         struct decimal *number)
{
    if (text.at == NULL) {
        return false;
    }
    text = decimal_is_scaled_zero(text) ? TEXT("0") : text;
    if (!is_scientific(text)) {
        return passes(reader, field, decimal_parse(text, reader->decimal_mark, places, number));
    }
    text = expand_exponent(text, places, &reader->arena);
    return passes(reader, field,
                  text.at
                      ? decimal_parse(text, '.', places, number)
                      : "may have been rounded by a spreadsheet: format the column as a number");
}

static bool read_quantity(struct row_reader *reader, size_t field, struct text text,
                          int64_t *quantity)
{
    struct decimal number = {0};
    bool is_read = read_decimal(reader, field, text, 0, &number) &&
                   passes(reader, field, number.scaled > QUANTITY_MAX ? "is too large" : NULL);

    *quantity = number.scaled;
    return is_read;
}

int64_t row_quantity(struct row_reader *reader, size_t field)
{
    int64_t quantity;

    return read_quantity(reader, field, narrow_value_of(reader, field), &quantity) ? quantity
                                                                                   : ABSENT;
}

bool row_balance(struct row_reader *reader, size_t field, int64_t *balance)
{
    struct text text = narrow_value_of(reader, field);
    bool is_negative = text_take(&text, TEXT("-")) || text_take(&text, TEXT("\u2212"));
    bool is_read = read_quantity(reader, field, text, balance);

    *balance *= is_negative ? -1 : 1;
    return is_read;
}

/* A number with something else at one end. */
static bool has_a_sign(struct text sum)
{
    return sum.size > 0 && is_made_of((struct text){sum.at, 1}, "0123456789-.,") !=
                               is_made_of(text_after(sum, sum.size - 1), "0123456789-.,");
}

int64_t row_money(struct row_reader *reader, size_t field, struct text currency)
{
    const struct found_column *found = &reader->headings.found[field];
    struct text text = narrow_value_of(reader, field);
    struct decimal money;

    if (text.at == NULL) {
        return ABSENT;
    }
    bool says_minor = vocabulary_is_minor_unit(found->unit);
    bool says_major = found->unit.at != NULL && !says_minor;
    bool is_minor = reader->money_unit < 0 ? says_minor : reader->money_unit == MONEY_MINOR;
    int places = is_minor ? 0 : currency_decimals(currency);
    bool has_sign = !is_minor && decimal_take_sign(&text, currency);

    if ((!is_minor && has_a_sign(text)) ||
        (says_major && !decimal_is_sign_of(found->unit, currency))) {
        row_refuse(reader, field,
                   arena_format(&reader->arena, "is not a sum in %.*s: see --currency",
                                TEXT_ARGS(currency))
                       .at);
        return ABSENT;
    }
    if (!read_decimal(reader, field, text, places, &money)) {
        return ABSENT;
    }
    reader->has_major_money |= money.has_fraction || has_sign || says_major || found->is_major;
    if (places > 0 && money.scaled > 0 && reader->first_money_row == 0) {
        reader->first_money_row = reader->row;
    }
    return money.scaled;
}

int64_t row_time(struct row_reader *reader, size_t field)
{
    struct text text = narrow_value_of(reader, field);
    int64_t time_ms;

    return text.at != NULL && passes(reader, field, local_time_parse(text, reader->hints, &time_ms))
               ? time_ms
               : ABSENT;
}
