/* The refunds that the shop asks for: they add up to what was asked, go back to the payments that
 * paid the order, latest first, and take no more from one than it paid. Their units go back to
 * where they came from. */
#include "audit.h"
#include "call_types.h"

/* A refund that was written off may yet be paid, so what is left is known only within bounds. */
static int64_t amount_left(const struct audit *audit, const struct receipt *receipt,
                           bool with_written_off)
{
    int64_t left = receipt->amount;

    for (size_t i = 0; i < audit->refunds.count; i++) {
        const struct tracked_refund *refund = &audit->refunds.at[i];
        if (refund->receipt == receipt && (with_written_off || !refund->was_written_off)) {
            left -= refund->latest->amount;
        }
    }
    return left;
}

static bool may_draw_on(const struct refund_request *request, const struct receipt *receipt)
{
    return receipt->refund == NULL &&
           text_equal(text_or(request->transaction_id, receipt->id), receipt->id);
}

/* Without a sale, a restock means the line from the SKU's own stock, or else its only one. ABSENT
 * if there is no such line. */
static int64_t source_to_restock(const struct tracked_order *order, const struct line *line)
{
    int64_t sku = sim_number(line->sku), found = ABSENT, count = 0;

    if (line->sale_id.at != NULL || order->terms.cart.units[OWN_STOCK][sku] > 0) {
        return source_of_sale(line->sale_id);
    }
    for (int sale = 0; sale < SALES; sale++) {
        if (order->terms.cart.units[sale][sku] > 0) {
            found = sale;
            count++;
        }
    }
    return count == 1 ? found : ABSENT;
}

/* Add the request's units to `restocked`. False if that is more than was bought. */
static bool add_restock(const struct tracked_order *order, const struct refund_request *request,
                        struct cart *restocked)
{
    for (size_t i = 0; i < request->restock.count; i++) {
        const struct line *line = &request->restock.at[i];
        int64_t source = source_to_restock(order, line), sku = sim_number(line->sku);
        if (source == ABSENT) {
            return false;
        }
        restocked->units[source][sku] += line->quantity;
        if (restocked->units[source][sku] > order->terms.cart.units[source][sku]) {
            return false;
        }
    }
    return true;
}

bool audit_must_grant(const struct audit *audit, const struct tracked_order *order,
                      const struct refund_request *request)
{
    struct cart restocked = order->restocked;
    bool has_payment = request->transaction_id.at == NULL;
    int64_t left = 0;

    for (size_t i = 0; i < order->receipts.count; i++) {
        if (may_draw_on(request, order->receipts.at[i])) {
            has_payment = true;
            left += MAX(amount_left(audit, order->receipts.at[i], true), 0);
        }
    }
    return order->state == ORDER_PAID && order->stored->refunds.count < ORDER_REFUNDS_MAX &&
           has_payment && request->amount <= left && add_restock(order, request, &restocked);
}

static void begin_request(struct audit *audit, struct tracked_order *order,
                          const struct refund_request *request)
{
    REQUIRE(order->state == ORDER_PAID && add_restock(order, request, &order->restocked),
            "P4: %.*s is for an unpaid order, or restocks more than was bought",
            TEXT_ARGS(request->id));
    for (size_t i = 0; i < request->restock.count; i++) {
        struct tracked_sku *sku = &audit->skus[sim_number(request->restock.at[i].sku)];
        sku->on_hand += request->restock.at[i].quantity;
        audit->sim->counters->covered[COVER_RESTOCK_RETIRED] += !sku->is_listed;
    }
    order->refund_asked += request->amount;
}

static void check_share(const struct audit *audit, const struct tracked_order *order,
                        const struct refund_request *request, const struct receipt *receipt,
                        int64_t amount)
{
    REQUIRE(receipt != NULL && may_draw_on(request, receipt) &&
                amount <= amount_left(audit, receipt, false),
            "P7: %.*s takes more from a payment than that paid", TEXT_ARGS(request->id));
    for (size_t i = 0; amount > 0 && i < order->receipts.count; i++) {
        const struct receipt *other = order->receipts.at[i];
        REQUIRE(!may_draw_on(request, other) || other->place <= receipt->place ||
                    amount_left(audit, other, true) <= 0,
                "P7: %.*s passes over a later payment", TEXT_ARGS(request->id));
    }
}

struct receipt *audit_refund_requested(struct audit *audit, const struct event *event)
{
    const struct refund *refund = (const struct refund *)event->subject;
    const struct refund_request *request =
        audit_require_caller(audit, event, &refund_call, refund->order_id)->input;
    struct tracked_order *order = &audit->orders[sim_number(refund->order_id)];
    struct receipt *receipt = audit_counting_receipt(order, refund->transaction_id);
    bool is_first = text_equal(refund->record.id, request->id);

    REQUIRE(text_equal(refund->part_of, is_first ? TEXT_ABSENT : request->id) &&
                text_equal(refund->history.at[0].note, request->note),
            "%.*s has lost its request, or the note of that", NAME(refund));
    if (is_first) {
        begin_request(audit, order, request);
    } else {
        sim_cover(audit->sim, COVER_REFUND_SPLIT);
    }
    if (order->terms.amount > 0 || refund->amount > 0) {
        check_share(audit, order, request, receipt, refund->amount);
    }
    order->refund_asked -= refund->amount;
    return receipt;
}

void audit_order_refunds(const struct audit *audit, const struct tracked_order *latest)
{
    const struct order *order = latest->stored;

    REQUIRE(latest->refund_asked == 0, "P7: the refunds of %.*s do not add up to what was asked",
            NAME(order));
    for (size_t i = 0; i < order->refunds.count; i++) {
        REQUIRE(audit_refund(audit, order->refunds.at[i].id) != NULL,
                "P6: %.*s has a refund without an event", NAME(order));
    }
    for (size_t i = 0; i < order->lines.count; i++) {
        const struct line *line = &order->lines.at[i];
        REQUIRE(line->restocked ==
                    latest->restocked.units[source_of_sale(line->sale_id)][sim_number(line->sku)],
                "P2: %.*s miscounts what was restocked", NAME(order));
    }
}
