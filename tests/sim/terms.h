/* The audit's model of what an order is for, and what it costs. It works from the requests that the
 * workload sent, and from the audit's own view of the SKUs and sales. */
#ifndef LAPSE_SIM_TERMS_H
#define LAPSE_SIM_TERMS_H

#include "core/order/checkout.h"
#include "core/order/edit.h"
#include "sim.h"

/* A line's source is the number of its sale, or this. */
#define OWN_STOCK SALES
#define SOURCES   (SALES + 1)

struct cart {
    int64_t units[SOURCES][SKUS];
};

struct terms {
    struct cart cart;
    int64_t prices[SOURCES][SKUS];
    size_t places[SOURCES][SKUS]; /* Where each line came in its request. */
    charge_vector charges;
    int64_t amount;
    bool is_clamped;            /* Its discounts are more than its prices. */
    struct text currency, data; /* The currency is never absent. */
    int64_t sale;               /* The order's own, or OWN_STOCK. */
};

static inline int64_t source_of_sale(struct text sale_id)
{
    return sale_id.at ? sim_number(sale_id) : OWN_STOCK;
}

bool cart_draws_on(const struct cart *cart, int64_t source);

/* The units that `after` has beyond those of `before`. */
struct cart cart_increase(const struct cart *before, const struct cart *after);

/* Both return the refusal that the prices call for, or else OK. They fill in the cart either
 * way. */
enum outcome terms_of_placing(const struct audit *audit, const struct order_input *input,
                              struct terms *terms);
enum outcome terms_of_edit(const struct audit *audit, const struct terms *old,
                           const struct order_edit *edit, struct terms *terms);

/* What the order has wrong, or NULL. */
const char *terms_mismatch(const struct terms *terms, const struct order *order);

#endif
