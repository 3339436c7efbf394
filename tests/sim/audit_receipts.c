/* Payments, as they are stored: an order has exactly those that its events told of, each
 * transaction is recorded once, and what counts adds up. */
#include "audit.h"
#include "core/settlement/combined_payment.h"
#include "sim_provider.h"

struct receipt *audit_receipt(const struct audit *audit, struct text id, bool verified)
{
    for (size_t i = audit->receipts.count; i-- > 0;) {
        struct receipt *receipt = audit->receipts.at[i];
        if (text_equal(receipt->id, id) && (receipt->trade != NULL) == verified) {
            return receipt;
        }
    }
    return NULL;
}

struct receipt *audit_counting_receipt(const struct tracked_order *order, struct text id)
{
    for (size_t i = 0; i < order->receipts.count; i++) {
        struct receipt *receipt = order->receipts.at[i];
        if (text_equal(receipt->id, id) && receipt->refund == NULL) {
            return receipt;
        }
    }
    return NULL;
}

int64_t audit_place_of(const struct order *order, const struct receipt *receipt)
{
    struct text trade_id = receipt->trade ? receipt->trade->id : TEXT_ABSENT;

    for (size_t i = 0; i < order->payments.count; i++) {
        const struct payment *payment = &order->payments.at[i];
        if (payment->status == PAYMENT_RECEIVED && text_equal(payment->trade_id, trade_id) &&
            text_equal(payment->transaction_id, receipt->id)) {
            return (int64_t)i;
        }
    }
    sim_fail("P7: %.*s has dropped payment %.*s", NAME(order), TEXT_ARGS(receipt->id));
}

/* Only the shares of one charge have an id in common. They commit together, and add up to it. */
static void check_once(const struct audit *audit, const struct receipt *receipt)
{
    int64_t *covered = audit->sim->counters->covered, sum = receipt->amount;

    for (size_t i = 0; i < audit->receipts.count; i++) {
        const struct receipt *other = audit->receipts.at[i];
        if (other == receipt || other->pruned || !text_equal(other->id, receipt->id)) {
            continue;
        }
        if (other->trade != receipt->trade) {
            covered[COVER_SHARED_ID]++;
            continue;
        }
        REQUIRE(receipt->combined != NULL && other->combined == receipt->combined &&
                    other->order != receipt->order && other->at_ms == receipt->at_ms,
                "P7: transaction %.*s is recorded twice", TEXT_ARGS(receipt->id));
        sum += other->amount;
        covered[COVER_SHARE] += other->refund == NULL && receipt->refund == NULL;
        covered[COVER_SHARE_LATE] += other->refund == NULL && receipt->refund != NULL;
    }
    REQUIRE(receipt->combined == NULL || sum == receipt->combined->report.amount,
            "P7: the shares of %.*s do not add up to it", TEXT_ARGS(receipt->id));
}

/* A part goes back only in the step that closes its order unpaid. */
static void check_lapsed(const struct order *order, const struct refund *refund)
{
    const struct step *step = order->history.at, *last = order_last_step(order);

    while (step < last && step->state != ORDER_EXPIRED && step->state != ORDER_CANCELLED) {
        step++;
    }
    REQUIRE((step->state == ORDER_EXPIRED || step->state == ORDER_CANCELLED) &&
                step->at_ms == refund->created_at_ms &&
                text_equal(step->by, refund->history.at[0].by),
            "P7: a part of %.*s goes back, and not with its lapse", NAME(order));
}

static void check_receipt(const struct audit *audit, const struct order *order,
                          struct receipt *receipt)
{
    receipt->place = audit_place_of(order, receipt);

    const struct payment *payment = &order->payments.at[receipt->place];
    struct text refund_id = receipt->refund ? receipt->refund->record.id : TEXT_ABSENT;

    REQUIRE(payment->amount == receipt->amount && payment->at_ms == receipt->at_ms &&
                payment->paid_at_ms == receipt->paid_at_ms &&
                text_equal(text_or(payment->currency, order_currency(order)), receipt->currency) &&
                text_equal(payment->refund_id, refund_id),
            "P7: %.*s is not stored as it was paid and decided", TEXT_ARGS(receipt->id));
    if (receipt->is_part && receipt->refund != NULL) {
        check_lapsed(order, receipt->refund);
    }
    if (!receipt->is_stored) {
        check_once(audit, receipt);
        receipt->is_stored = true;
    }
}

void audit_payments(struct audit *audit, const struct tracked_order *latest)
{
    const struct order *order = latest->stored;
    size_t received = 0;

    for (size_t i = 0; i < order->payments.count; i++) {
        received += order->payments.at[i].status == PAYMENT_RECEIVED;
    }
    REQUIRE(received == latest->receipts.count, "P7: %.*s has a payment without an event",
            NAME(order));
    for (size_t i = 0; i < latest->receipts.count; i++) {
        check_receipt(audit, order, latest->receipts.at[i]);
    }
    if (tracked_order_holds(latest)) {
        REQUIRE(tracked_order_due(latest) > 0, "P7: %.*s is unpaid, and nothing is due",
                NAME(order));
    } else {
        REQUIRE(latest->paid == (order->state == ORDER_PAID ? latest->terms.amount : 0),
                "P7: %.*s is %s, and keeps %d of its payments", NAME(order),
                order_state_names[order->state], (int)latest->paid);
    }
    audit_order_refunds(audit, latest);
}

void audit_money_is_pruned(struct audit *audit, const struct tracked_order *latest)
{
    for (size_t i = 0; i < latest->stored->refunds.count; i++) {
        audit_refund_is_pruned(audit_refund(audit, latest->stored->refunds.at[i].id));
    }
    for (size_t i = 0; i < latest->receipts.count; i++) {
        latest->receipts.at[i]->pruned = true;
    }
}
