/* Payments: each transaction is decided once, and what lapse records is what the provider did. */
#include "audit.h"
#include "sim_provider.h"

#define NAME(subject) TEXT_ARGS((subject)->record.id)

struct receipt *audit_receipt(const struct audit *audit, struct text id, bool verified)
{
    for (size_t i = audit->receipts.count; i-- > 0;) {
        if (text_equal(audit->receipts.at[i].id, id) &&
            audit->receipts.at[i].verified == verified) {
            return &audit->receipts.at[i];
        }
    }
    return NULL;
}

struct tracked_trade *audit_trade(struct audit *audit, struct text id)
{
    size_t number = (size_t)sim_number(id);

    while (audit->trades.count <= number) {
        *ARENA_PUSH(&audit->sim->arena, audit->trades) = (struct tracked_trade){0};
    }
    return &audit->trades.at[number];
}

void audit_may_reverse(struct audit *audit, struct text trade_id)
{
    const struct trade *trade = audit_trade(audit, trade_id)->stored;

    REQUIRE(trade == NULL ||
                !tracked_order_may_be_paid(&audit->orders[sim_number(trade->order_id)]),
            "P7: %.*s is reversed while its money could pay its order", TEXT_ARGS(trade_id));
}

void audit_trade_record(struct audit *audit, const struct record *record)
{
    struct tracked_trade *latest = audit_trade(audit, record->id);

    REQUIRE(record->exists || latest->stored->state == TRADE_CLOSED ||
                latest->stored->state == TRADE_PAID,
            "P7: %.*s is pruned before it is finished", TEXT_ARGS(record->id));
    latest->seen = true;
    latest->stored = record->exists ? (const struct trade *)record : NULL;
}

static void track_receipt(struct audit *audit, const struct order *order,
                          const struct payment *payment)
{
    int64_t index = sim_number(order->record.id);
    bool honoured = payment->refund_id.at == NULL, verified = payment->trade_id.at != NULL;
    const struct receipt *earlier = audit_receipt(audit, payment->transaction_id, verified);

    if (earlier != NULL && !earlier->pruned) {
        REQUIRE(earlier->order == index && earlier->honoured == honoured,
                "P7: transaction %.*s has two verdicts, for o%d and for o%d",
                TEXT_ARGS(payment->transaction_id), (int)earlier->order, (int)index);
        return;
    }
    const struct receipt *same_id = audit_receipt(audit, payment->transaction_id, !verified);
    audit->sim->counters->covered[COVER_SHARED_ID] += same_id != NULL && !same_id->pruned;
    if (verified) {
        const struct trade *trade = audit_trade(audit, payment->trade_id)->stored;
        audit->sim->counters->covered[COVER_UNSCANNED] +=
            honoured && trade != NULL && trade->state == TRADE_UNSCANNED;
        const struct remote_trade *remote = sim_provider_trade(audit->sim, payment->trade_id);
        REQUIRE(remote->paid == payment->amount && !(honoured && remote->reversed),
                "P7: %.*s has money that the provider has not", NAME(order));
    }
    *ARENA_PUSH(&audit->sim->arena, audit->receipts) =
        (struct receipt){payment->transaction_id, index, verified, .honoured = honoured};
    audit->orders[index].receipts++;
}

static int64_t requested_of(const struct audit *audit, const struct order *order)
{
    int64_t amount = 0;

    for (size_t i = 0; i < order->refunds.count; i++) {
        const struct tracked_refund *refund = audit_refund(audit, order->refunds.at[i].id);
        REQUIRE(refund != NULL, "P6: %.*s has a refund without an event", NAME(order));
        if (refund->latest->reason == REFUND_REQUESTED && !refund->was_written_off) {
            amount += refund->latest->amount;
        }
    }
    return amount;
}

void audit_payments(struct audit *audit, const struct order *order)
{
    int64_t received = 0, honoured = 0;

    for (size_t i = 0; i < order->payments.count; i++) {
        const struct payment *payment = &order->payments.at[i];
        if (payment->status != PAYMENT_RECEIVED) {
            continue;
        }
        const struct tracked_refund *refund = audit_refund(audit, payment->refund_id);
        REQUIRE(payment->amount == (refund ? refund->latest->amount : order->amount) &&
                    (refund != NULL) == (payment->refund_id.at != NULL),
                "P7: %.*s neither pays %.*s nor is refunded whole",
                TEXT_ARGS(payment->transaction_id), NAME(order));
        track_receipt(audit, order, payment);
        received++;
        honoured += refund == NULL;
    }
    REQUIRE(received == audit->orders[sim_number(order->record.id)].receipts,
            "P7: %.*s has dropped a payment, or has one twice", NAME(order));
    REQUIRE(honoured == (order->state == ORDER_PAID), "P7: %.*s is %s with %d payments for it",
            NAME(order), order_state_names[order->state], (int)honoured);
    REQUIRE(requested_of(audit, order) <= honoured * order->amount,
            "P7: %.*s is refunded more than was paid", NAME(order));
}

void audit_money_is_pruned(struct audit *audit, const struct order *order)
{
    int64_t index = sim_number(order->record.id);

    for (size_t i = 0; i < order->refunds.count; i++) {
        audit_refund_is_pruned(audit_refund(audit, order->refunds.at[i].id));
    }
    for (size_t i = 0; i < audit->receipts.count; i++) {
        audit->receipts.at[i].pruned |= audit->receipts.at[i].order == index;
    }
}
