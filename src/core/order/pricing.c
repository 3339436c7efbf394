#include "core/order/pricing.h"

#include "core/sale/sale.h"

static enum outcome take_currency(struct order *draft, struct text currency, struct text sku,
                                  struct verdict *verdict)
{
    draft->currency = text_or(draft->currency, currency);
    if (currency.at != NULL && !text_equal(currency, draft->currency)) {
        verdict->sku = sku;
        return OUTCOME_CURRENCY_MISMATCH;
    }
    return OUTCOME_OK;
}

static enum outcome take_price(struct line *line, int64_t price, struct verdict *verdict)
{
    if (number_or(line->price, price) != price) {
        verdict->sku = line->sku;
        return verdict_invalid(verdict, "items",
                               "has a price that is not its SKU's or its sale's: leave it out, "
                               "and use `charges` or `amount` to ask for something else");
    }
    line->price = price;
    return OUTCOME_OK;
}

static enum outcome fill_line(struct order *draft, struct line *line, const struct line *kept,
                              struct verdict *verdict)
{
    if (kept != NULL && kept->price != ABSENT) {
        return take_price(line, kept->price, verdict);
    }
    const struct sale_item *item = line->sale ? sale_item(line->sale, line->sku) : NULL;
    int64_t price = item ? item->price : line->stock->price;
    struct text currency = text_or(item ? item->currency : TEXT_ABSENT, line->stock->currency);
    enum outcome outcome = take_currency(draft, currency, line->sku, verdict);
    return outcome == OUTCOME_OK ? take_price(line, price, verdict) : outcome;
}

enum outcome pricing_fill(struct order *draft, const line_vector *kept, struct verdict *verdict)
{
    enum outcome outcome = OUTCOME_OK;

    for (size_t i = 0; i < draft->lines.count && outcome == OUTCOME_OK; i++) {
        struct line *line = &draft->lines.at[i];
        outcome = fill_line(draft, line, kept ? line_find(kept, line->sku, line->sale_id) : NULL,
                            verdict);
    }
    return outcome;
}

static enum outcome refuse_sum(const char *field, struct verdict *verdict)
{
    return verdict_invalid(verdict, field, "would make the amount more than 9007199254740991");
}

/* An order with some money in it and a line without a price is refused: a partial sum would
 * undercharge, and no amount would accept any payment. */
enum outcome pricing_add_up(const struct order *order, int64_t *amount, struct verdict *verdict)
{
    const struct line *unpriced = NULL;
    bool has_money = order->charges.count > 0;
    int64_t sum = 0;

    for (size_t i = 0; i < order->lines.count; i++) {
        const struct line *line = &order->lines.at[i];
        if (line->price == ABSENT) {
            unpriced = unpriced ? unpriced : line;
        } else if (line->price > (AMOUNT_MAX - sum) / line->quantity) {
            return refuse_sum("items", verdict);
        } else {
            sum += line->price * line->quantity;
            has_money = true;
        }
    }
    if (unpriced != NULL && has_money) {
        verdict->sku = unpriced->sku;
        return OUTCOME_PRICE_MISSING;
    }
    _Static_assert(ORDER_CHARGES_MAX < INT64_MAX / AMOUNT_MAX, "the charges' sum has to fit");
    for (size_t i = 0; i < order->charges.count; i++) {
        sum += order->charges.at[i].amount;
    }
    *amount = has_money ? MAX(sum, 0) : ABSENT;
    return sum <= AMOUNT_MAX ? OUTCOME_OK : refuse_sum("charges", verdict);
}
