#include "cli/import/order_charges.h"

#include "cli/client/notation.h"
#include "cli/import/order_fields.h"
#include "cli/import/vocabulary.h"
#include "core/txn/limits.h"

/* Both of the readers return NULL, or the rest of a sentence about the cell. */

/* A cell as an export has it: shipping=8.00, coupon=-20.00 */
static const char *read_list(struct order_rows *rows, charge_vector *charges)
{
    struct text rest = row_value(&rows->reader, CHARGES);
    const char *advice = text_is_utf8(rest) ? NULL : "is not text";

    while (advice == NULL && rest.at != NULL) {
        struct charge *charge = ARENA_PUSH(&rows->reader.arena, *charges);
        advice = notation_read_charge(notation_take_entry(&rest, TEXT(", ")),
                                      order_rows_currency(rows), charge);
        if (charge->name.size > ID_BYTES_MAX || charges->count > ORDER_CHARGES_MAX) {
            advice = "has too many charges, or too long a name";
        }
    }
    return advice;
}

/* Shops write a discount with a minus or without. */
static const char *read_sum(struct order_rows *rows, size_t field, charge_vector *charges)
{
    struct row_reader *reader = &rows->reader;
    struct sum sum = {0};

    if (vocabulary_is_free(row_value(reader, field)) && field == SHIPPING) {
        return NULL;
    }
    const char *advice = row_try_sum(reader, field, order_rows_currency(rows), &sum);
    if (advice == NULL && rows->draft.header.amount == ABSENT) {
        row_note_sum(reader, sum);
    }
    if (advice == NULL && sum.amount > 0) {
        *ARENA_PUSH(&reader->arena, *charges) = (struct charge){
            text_of(reader->headings.at[field].field),
            .amount = sum.is_negative || field == DISCOUNT ? -sum.amount : sum.amount};
    }
    return advice;
}

static void leave_out(struct order_rows *rows, size_t field, const char *advice)
{
    struct row_reader *reader = &rows->reader;

    if (rows->draft.header.amount != ABSENT) {
        row_remark(
            reader, field,
            arena_format(&reader->arena, "is left out, and the amount kept: it %s", advice).at);
        return;
    }
    row_refuse(reader, field,
               arena_format(&reader->arena,
                            "%s. The order has no amount: mend it, or ignore it with --column %s=",
                            advice, reader->headings.at[field].field)
                   .at);
}

static void read_column(struct order_rows *rows, size_t field)
{
    struct charge_column *column = &rows->draft.charges[field - CHARGES];
    charge_vector found = {0};

    if (column->is_left_out || vocabulary_is_placeholder(row_value(&rows->reader, field))) {
        return;
    }
    const char *advice = field == CHARGES ? read_list(rows, &found) : read_sum(rows, field, &found);
    if (advice == NULL && found.count > 0 && column->charges.count > 0) {
        advice =
            charges_equal(&found, &column->charges) ? NULL : "differs between the order's rows";
        found.count = 0;
    }
    if (advice != NULL) {
        leave_out(rows, field, advice);
        *column = (struct charge_column){.is_left_out = true};
        return;
    }
    for (size_t i = 0; i < found.count; i++) {
        found.at[i].name = arena_copy(&rows->draft.arena, found.at[i].name);
        *ARENA_PUSH(&rows->draft.arena, column->charges) = found.at[i];
    }
}

void order_charges_read(struct order_rows *rows)
{
    _Static_assert(DISCOUNT - CHARGES + 1 == COUNT_OF(rows->draft.charges), "one for each field");
    for (size_t field = CHARGES; field <= DISCOUNT; field++) {
        if (!row_is_blank(&rows->reader, field)) {
            read_column(rows, field);
        }
    }
}

/* A list has all of an order's charges, so the other columns are then among them. */
charge_vector order_charges_of(struct draft *draft)
{
    charge_vector all = {0};

    if (draft->charges[0].charges.count > 0) {
        return draft->charges[0].charges;
    }
    for (size_t i = 1; i < COUNT_OF(draft->charges); i++) {
        if (draft->charges[i].charges.count > 0) {
            *ARENA_PUSH(&draft->arena, all) = draft->charges[i].charges.at[0];
        }
    }
    return all;
}
