/* Trades: one that can be paid is for exactly what is due, and none is reversed or pruned too
 * soon. */
#include "audit.h"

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

void audit_trades(const struct audit *audit)
{
    for (size_t i = 0; i < audit->trades.count; i++) {
        const struct trade *trade = audit->trades.at[i].stored;
        if (trade == NULL || (trade->state != TRADE_CREATING && trade->state != TRADE_OPEN)) {
            continue;
        }
        const struct tracked_order *order = &audit->orders[sim_number(trade->order_id)];
        REQUIRE(order->state == ORDER_PENDING && trade->amount == tracked_order_due(order) &&
                    text_equal(trade->currency, order->terms.currency),
                "P7: %.*s is left open, and is not for what is due", NAME(trade));
    }
}
