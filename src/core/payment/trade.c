#include "core/payment/trade.h"

#include "base/invariant.h"
#include "base/json_writer.h"
#include "core/payment/qr.h"

#define FROM(state) (1U << TRADE_##state)
#define FROM_ANY    ((1U << TRADE_STATE_COUNT) - 1)

/* For each state, the states that it may be entered from. */
static const unsigned transitions[TRADE_STATE_COUNT] = {
    [TRADE_OPEN] = FROM(CREATING),
    [TRADE_CLOSING] = FROM(CREATING) | FROM(OPEN),
    [TRADE_UNSCANNED] = FROM(CLOSING),
    [TRADE_REVERSING] = FROM(UNSCANNED),
    [TRADE_CLOSED] = FROM_ANY & ~(FROM(CLOSED) | FROM(PAID)),
    [TRADE_PAID] = FROM_ANY,
};

void trade_schedule(struct txn *txn, struct trade *trade, enum op_kind kind, int64_t at_ms)
{
    static const enum op_lane lanes[TRADE_STATE_COUNT] = {
        [TRADE_CREATING] = OP_LANE_OPENING,   [TRADE_OPEN] = OP_LANE_WATCHING,
        [TRADE_CLOSING] = OP_LANE_CLOSING,    [TRADE_REVERSING] = OP_LANE_WATCHING,
        [TRADE_UNSCANNED] = OP_LANE_WATCHING,
    };

    INVARIANT(trade->state != TRADE_CLOSED && trade->state != TRADE_PAID);
    INVARIANT((kind == OP_CREATE) == (trade->state == TRADE_CREATING));
    INVARIANT(kind != OP_REVERSE || trade->state == TRADE_REVERSING);
    provider_op_set(txn, &trade->record, &trade->op, kind, lanes[trade->state], at_ms);
}

void trade_set_state(struct txn *txn, struct trade *trade, enum trade_state state)
{
    INVARIANT(trade->record.exists && (transitions[state] & (1U << trade->state)));

    trade->state = state;
    trade->op.tries = 0;
    if (state != TRADE_OPEN) {
        trade->code_url = trade->qr = TEXT_ABSENT;
    }
    provider_op_clear(txn, &trade->record, &trade->op);
    txn_notify(txn, trade->order_id);
}

static void write_qr_svg(struct buffer *out, const struct scope *scope)
{
    struct buffer svg = {0};

    qr_write_svg(&svg, ((const struct trade *)scope->object)->qr);
    json_string(out, buffer_text(&svg));
    buffer_free(&svg);
}

/* clang-format off */
static const struct field trade_fields[] = {
    FIELD(struct trade, 0, record.id, "id", TEXT, SHOWN, "The merchant's trade number (`out_trade_no`)."),
    STORED(struct trade, 2, state, CHOICE, .max = TRADE_STATE_COUNT - 1),
    STORED(struct trade, 3, op, OBJECT, .shape = &provider_op_shape),
    FIELD(struct trade, 0, op.provider, "provider", TEXT, SHOWN, "The provider's name."),
    FIELD(struct trade, 4, order_id, "order", ID, SHOWN, "The order that it pays."),
    STORED(struct trade, 5, topic, ID),
    FIELD(struct trade, 13, amount, "amount", MONEY, SHOWN, "What the buyer is asked for."),
    FIELD(struct trade, 6, currency, "currency", CURRENCY, SHOWN, "The order's currency."),
    STORED(struct trade, 7, description, TEXT),
    STORED(struct trade, 8, scheme, TEXT),
    STORED(struct trade, 14, created_at_ms, TIME),
    FIELD(struct trade, 15, expires_at_ms, "expires_at", TIME, SHOWN, "When the provider stops taking payment."),
    FIELD(struct trade, 9, code_url, "code_url", TEXT, SHOWN, "The text of the QR code."),
    STORED(struct trade, 10, qr, TEXT),
    DERIVED("qr_svg", TEXT, 0, "Its picture, as an SVG document.", .write = write_qr_svg),
    STORED(struct trade, 11, error, TEXT),
    STORED(struct trade, 12, refused, BOOLEAN),
};
/* clang-format on */

static const struct shape trade_shape = {RECORD_SHAPE(struct trade, trade_fields), .name = "Trade",
                                         .doc = "One chance to pay an order at a provider."};

const struct kind trade_kind = {'n', "trade", .shape = &trade_shape};
