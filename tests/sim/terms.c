#include "terms.h"

#include "audit.h"

bool cart_draws_on(const struct cart *cart, int64_t source)
{
    for (int sku = 0; sku < SKUS; sku++) {
        if (cart->units[source][sku] > 0) {
            return true;
        }
    }
    return false;
}

struct cart cart_increase(const struct cart *before, const struct cart *after)
{
    struct cart increase;

    for (int source = 0; source < SOURCES; source++) {
        for (int sku = 0; sku < SKUS; sku++) {
            increase.units[source][sku] =
                MAX(after->units[source][sku] - before->units[source][sku], 0);
        }
    }
    return increase;
}

/* ABSENT if the sale does not sell the SKU. */
static int64_t price_in_sale(const struct audit *audit, int64_t sale, int64_t sku)
{
    const struct sale_put *put = audit->sales[sale].put;

    for (size_t i = 0; put != NULL && i < put->items.count; i++) {
        if (sim_number(put->items.at[i].sku) == sku) {
            return put->items.at[i].price;
        }
    }
    return ABSENT;
}

/* False if the price is in another currency than the order has so far. */
static bool take_price(const struct audit *audit, struct terms *terms, int source, int sku)
{
    struct text currency = audit->skus[sku].currency;

    if (source == OWN_STOCK) {
        terms->prices[source][sku] = audit->skus[sku].price;
    } else {
        terms->prices[source][sku] = price_in_sale(audit, source, sku);
        currency = text_or(audit->sales[source].currencies[sku], currency);
    }
    terms->currency = text_or(terms->currency, currency);
    return currency.at == NULL || text_equal(currency, terms->currency);
}

/* A line that `old` has a price for keeps it. */
static bool take_prices(const struct audit *audit, struct terms *terms, const struct terms *old)
{
    bool agree = true;

    for (int source = 0; source < SOURCES; source++) {
        for (int sku = 0; sku < SKUS; sku++) {
            bool is_kept = old->cart.units[source][sku] > 0 && old->prices[source][sku] != ABSENT;
            if (terms->cart.units[source][sku] > 0 && !is_kept) {
                agree &= take_price(audit, terms, source, sku);
            }
        }
    }
    return agree;
}

/* The amount is ABSENT if there is nothing to add up. */
static enum outcome add_up(struct terms *terms)
{
    int64_t sum = 0, priced = (int64_t)terms->charges.count, unpriced = 0;

    for (int source = 0; source < SOURCES; source++) {
        for (int sku = 0; sku < SKUS; sku++) {
            int64_t units = terms->cart.units[source][sku], price = terms->prices[source][sku];
            *(price == ABSENT ? &unpriced : &priced) += units;
            sum += units * number_or(price, 0);
        }
    }
    for (size_t i = 0; i < terms->charges.count; i++) {
        sum += terms->charges.at[i].amount;
    }
    terms->is_clamped = sum < 0;
    terms->amount = priced > 0 ? MAX(sum, 0) : ABSENT;
    return priced > 0 && unpriced > 0 ? OUTCOME_PRICE_MISSING : OUTCOME_OK;
}

static void add_line(struct terms *terms, int64_t source, const line_vector *lines, size_t place)
{
    int64_t sku = sim_number(lines->at[place].sku);

    if (terms->cart.units[source][sku] == 0) {
        terms->places[source][sku] = place;
    }
    terms->cart.units[source][sku] += lines->at[place].quantity;
}

enum outcome terms_of_placing(const struct audit *audit, const struct order_input *input,
                              struct terms *terms)
{
    const struct order *wanted = &input->order;

    *terms = (struct terms){.charges = wanted->charges,
                            .amount = wanted->amount,
                            .currency = wanted->currency,
                            .data = wanted->data,
                            .sale = source_of_sale(wanted->sale_id)};
    for (size_t i = 0; i < wanted->lines.count; i++) {
        int64_t source = source_of_sale(text_or(wanted->lines.at[i].sale_id, wanted->sale_id));
        add_line(terms, source, &wanted->lines, i);
    }
    if (!take_prices(audit, terms, &(struct terms){0})) {
        return OUTCOME_CURRENCY_MISMATCH;
    }
    terms->currency = text_or(terms->currency, TEXT("CNY"));
    return wanted->amount == ABSENT ? add_up(terms) : OUTCOME_OK;
}

/* An edit's line that names no sale is the order's line of that SKU, unless the edit has `named`
 * that one too. A new SKU is from the order's own sale if that sells it. */
static int64_t source_meant(const struct audit *audit, const struct terms *old,
                            const struct cart *named, int64_t sku)
{
    int64_t source = OWN_STOCK;

    if (old->cart.units[OWN_STOCK][sku] > 0) {
        return OWN_STOCK;
    }
    for (int sale = 0; sale < SALES; sale++) {
        if (old->cart.units[sale][sku] > 0 && named->units[sale][sku] == 0 &&
            (source == OWN_STOCK || old->places[sale][sku] < old->places[source][sku])) {
            source = sale;
        }
    }
    bool is_new_in_sale = source == OWN_STOCK && old->sale != OWN_STOCK &&
                          named->units[old->sale][sku] == 0 &&
                          price_in_sale(audit, old->sale, sku) != ABSENT;
    return is_new_in_sale ? old->sale : source;
}

static void replace_cart(const struct audit *audit, const struct terms *old,
                         const line_vector *lines, struct terms *terms)
{
    struct cart named = {0};

    for (size_t i = 0; i < lines->count; i++) {
        named.units[source_of_sale(lines->at[i].sale_id)][sim_number(lines->at[i].sku)]++;
    }
    terms->cart = (struct cart){0};
    for (size_t i = 0; i < lines->count; i++) {
        const struct line *line = &lines->at[i];
        add_line(terms,
                 line->sale_id.at ? sim_number(line->sale_id)
                                  : source_meant(audit, old, &named, sim_number(line->sku)),
                 lines, i);
    }
    terms->sale = cart_draws_on(&terms->cart, old->sale) ? old->sale : OWN_STOCK;
}

/* The shop has to say the amount if there is nothing to add up, or if the old amount was more than
 * its own sum. */
static bool needs_amount(const struct terms *old, const struct terms *terms)
{
    struct terms summed = *old;

    return terms->amount == ABSENT || add_up(&summed) != OUTCOME_OK || summed.amount < old->amount;
}

enum outcome terms_of_edit(const struct audit *audit, const struct terms *old,
                           const struct order_edit *edit, struct terms *terms)
{
    *terms = *old;
    terms->is_clamped = false;
    terms->amount = number_or(edit->amount, old->amount);
    terms->data = text_or(edit->data, old->data);
    terms->charges = edit->charges.at ? edit->charges : old->charges;
    if (edit->lines.at != NULL) {
        replace_cart(audit, old, &edit->lines, terms);
    } else if (edit->charges.at == NULL) {
        return OUTCOME_OK;
    }
    if (!take_prices(audit, terms, old)) {
        return OUTCOME_CURRENCY_MISMATCH;
    }
    if (edit->amount != ABSENT) {
        return OUTCOME_OK;
    }
    enum outcome outcome = add_up(terms);
    return outcome == OUTCOME_OK && needs_amount(old, terms) ? OUTCOME_INVALID_REQUEST : outcome;
}

static bool has_charges(const struct terms *terms, const struct order *order)
{
    bool has = order->charges.count == terms->charges.count;

    for (size_t i = 0; has && i < order->charges.count; i++) {
        has = order->charges.at[i].amount == terms->charges.at[i].amount &&
              text_equal(order->charges.at[i].name, terms->charges.at[i].name);
    }
    return has;
}

const char *terms_mismatch(const struct terms *terms, const struct order *order)
{
    struct cart cart = {0};

    for (size_t i = 0; i < order->lines.count; i++) {
        const struct line *line = &order->lines.at[i];
        int64_t source = source_of_sale(line->sale_id), sku = sim_number(line->sku);
        if (cart.units[source][sku] > 0 || line->price != terms->prices[source][sku]) {
            return "lines or prices";
        }
        cart.units[source][sku] = line->quantity;
    }
    if (memcmp(&cart, &terms->cart, sizeof cart) != 0 ||
        source_of_sale(order->sale_id) != terms->sale) {
        return "items";
    }
    if (!has_charges(terms, order) || !text_equal(order->data, terms->data)) {
        return "charges or data";
    }
    bool agree =
        order->amount == terms->amount && text_equal(order_currency(order), terms->currency);
    return agree ? NULL : "amount or currency";
}
