#include "core/payment/trade.h"

#include "base/clock.h"
#include "base/invariant.h"
#include "core/kinds.h"
#include "core/settlement/payment.h"
#include "core/settlement/refund_provider.h"
#include "core/txn/limits.h"

/* A create that is repeated later than this could outlive the expiry that we count on. */
#define CREATING_MS_MAX MINUTE_MS

static struct payment *find_entry(const struct order *order, struct text trade_id)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        if (text_equal(order->payments.at[i].trade_id, trade_id)) {
            return &order->payments.at[i];
        }
    }
    return NULL;
}

static struct payment *entry_of(const struct order *order, struct text trade_id)
{
    struct payment *entry = find_entry(order, trade_id);

    INVARIANT(entry != NULL);
    return entry;
}

/* Of an entry of a gathered order: its trade is being opened, or is open. */
static bool is_live(const struct payment *entry)
{
    return payment_is_awaited(entry) && entry->trade->state <= TRADE_OPEN;
}

bool trade_keeps_stock(const struct order *order)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        if (order->payments.at[i].status == PAYMENT_OPEN) {
            return true;
        }
    }
    return false;
}

static void next(struct txn *txn, struct trade *trade, enum op_kind kind, int64_t at_ms)
{
    static const enum op_lane lanes[TRADE_STATE_COUNT] = {
        [TRADE_CREATING] = OP_LANE_OPENING,   [TRADE_OPEN] = OP_LANE_WATCHING,
        [TRADE_CLOSING] = OP_LANE_CLOSING,    [TRADE_REVERSING] = OP_LANE_WATCHING,
        [TRADE_UNSCANNED] = OP_LANE_WATCHING,
    };

    provider_op_set(txn, &trade->record, &trade->op, kind, lanes[trade->state], at_ms);
}

static void set_state(struct txn *txn, struct trade *trade, enum trade_state state)
{
    trade->state = state;
    trade->op.tries = 0;
    if (state != TRADE_OPEN) {
        trade->code_url = trade->qr = TEXT_ABSENT;
    }
    provider_op_clear(txn, &trade->record, &trade->op);
    txn_notify(txn, trade->order_id);
}

/* Closing */

/* A query comes first: an order that is paid already should not wait for a close to be refused. */
static void start_closing(struct txn *txn, struct order *order, struct trade *trade)
{
    struct payment *entry = entry_of(order, trade->record.id);

    if (entry->status == PAYMENT_OPENING) {
        entry->status = PAYMENT_CLOSED; /* Nobody has seen its code, and nobody will. */
        txn_save(txn, &order->record);
    }
    set_state(txn, trade, TRADE_CLOSING);
    next(txn, trade, OP_QUERY, txn->now_ms);
}

void trade_close_all(struct txn *txn, struct order *order)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        const struct payment *payment = &order->payments.at[i];
        if (is_live(payment)) {
            start_closing(txn, order, payment->trade);
        }
    }
}

/* The order need not wait for this trade any longer. */
static void release(struct txn *txn, struct order *order, const struct trade *trade)
{
    struct payment *entry = entry_of(order, trade->record.id);

    if (payment_is_awaited(entry)) {
        entry->status = PAYMENT_CLOSED;
    }
    order_touch(txn, order);
    if (order->state == ORDER_CLOSING) {
        order_keep_time(txn, order);
    }
}

static void finish_closed(struct txn *txn, struct order *order, struct trade *trade)
{
    set_state(txn, trade, TRADE_CLOSED);
    release(txn, order, trade);
}

/* Opening */

/* The trade whose code the request can be given, if there is one. */
static struct trade *current_trade(const struct txn *txn, const struct order *order,
                                   struct text provider, const struct payment *replaced)
{
    for (size_t i = 0; i < order->payments.count; i++) {
        const struct payment *payment = &order->payments.at[i];
        if (payment != replaced && is_live(payment) &&
            txn->now_ms < payment->trade->expires_at_ms &&
            text_equal(payment->provider, provider)) {
            return payment->trade;
        }
    }
    return NULL;
}

/* The expiry that the shop is told is when the code really dies. */
static int64_t life_of(int64_t left_ms, const struct provider_policy *policy)
{
    int64_t life_ms = MAX(MIN(left_ms, policy->life_ms_max), policy->life_ms_min);
    int64_t step_ms = policy->life_step_ms;

    if (step_ms > 0 && life_ms > step_ms) {
        life_ms -= life_ms % step_ms;
        life_ms += life_ms < policy->life_ms_min ? step_ms : 0;
    }
    return life_ms;
}

static enum outcome check_payable(const struct order *order, const struct provider_policy *policy)
{
    if (order->amount <= 0) {
        return OUTCOME_AMOUNT_REQUIRED;
    }
    struct text currency = text_or(order->currency, CURRENCY_DEFAULT);
    if (order->amount > policy->amount_max ||
        !text_equal(text_or(policy->currency, currency), currency)) {
        return OUTCOME_AMOUNT_UNSUPPORTED;
    }
    return order->payments.count < ORDER_PAYMENTS_MAX ? OUTCOME_OK : OUTCOME_ORDER_FULL;
}

static struct trade *create(struct txn *txn, struct order *order,
                            const struct trade_request *request)
{
    const struct provider_policy *policy = request->policy;
    struct trade *trade = txn_record(txn, RECORD_TRADE, request->new_id);

    *trade = (struct trade){
        .record = trade->record,
        .state = TRADE_CREATING,
        .op.provider = policy->provider,
        .order_id = order->record.id,
        .topic = text_or(order->topic, TOPIC_DEFAULT),
        .currency = text_or(order->currency, CURRENCY_DEFAULT),
        .description = request->description,
        .scheme = policy->scheme,
        .amount = order->amount,
        .created_at_ms = txn->now_ms,
        .expires_at_ms = txn->now_ms + life_of(order->expires_at_ms - txn->now_ms, policy),
    };
    next(txn, trade, OP_CREATE, txn->now_ms);
    *ARENA_PUSH(&txn->arena, order->payments) = (struct payment){
        .status = PAYMENT_OPENING,
        .provider = policy->provider,
        .trade_id = trade->record.id,
        .amount = trade->amount,
        .at_ms = txn->now_ms,
        .trade = trade,
    };
    order->close_limit_ms = MAX(order->close_limit_ms, policy->close_limit_ms);
    order_touch(txn, order);
    return trade;
}

static enum outcome find_or_create(struct txn *txn, struct order *order,
                                   const struct trade_request *request, struct trade **trade,
                                   struct verdict *verdict)
{
    const struct payment *old = request->replaces.at ? find_entry(order, request->replaces) : NULL;

    if (request->replaces.at != NULL && old == NULL) {
        return verdict_invalid(verdict, "replaces", "must be the id of a trade of this order");
    }
    *trade = current_trade(txn, order, request->policy->provider, old);
    enum outcome outcome = *trade ? OUTCOME_OK : check_payable(order, request->policy);
    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (old != NULL && is_live(old)) {
        start_closing(txn, order, old->trade);
    }
    *trade = *trade ? *trade : create(txn, order, request);
    return OUTCOME_OK;
}

enum outcome trade_open(struct txn *txn, struct trade_request *request, struct verdict *verdict)
{
    struct order *order = order_open(txn, request->order_id);
    struct text followed = text_of(request->followed);
    struct trade *trade = followed.size > 0 ? txn_get(txn, RECORD_TRADE, followed) : NULL;
    enum outcome outcome = record_found(txn, &order->record, verdict);

    if (outcome != OUTCOME_OK) {
        return outcome;
    }
    if (order->state != ORDER_PENDING) {
        verdict->advice = "Only a pending order can be paid through a provider.";
        return OUTCOME_NOT_PENDING;
    }
    if (trade == NULL) {
        outcome = find_or_create(txn, order, request, &trade, verdict);
        if (outcome != OUTCOME_OK) {
            return outcome;
        }
        memcpy(request->followed, trade->record.id.at,
               MIN(trade->record.id.size, sizeof request->followed - 1));
    }
    verdict->record = &trade->record;
    if (trade->state == TRADE_OPEN) {
        return text_equal(trade->record.id, request->new_id) ? OUTCOME_CREATED : OUTCOME_OK;
    }
    verdict->provider_error = trade->error;
    if (trade->state == TRADE_CREATING) {
        return OUTCOME_WAITING;
    }
    return trade->refused ? OUTCOME_PROVIDER_REFUSED : OUTCOME_PROVIDER_UNAVAILABLE;
}

/* Answers to our own calls, by the state that the trade is in */

static void handle_while_creating(struct txn *txn, struct order *order, struct trade *trade,
                                  const struct provider_report *report)
{
    const struct provider_result *result = &report->result;

    trade->error = result->error;
    trade->refused = result->kind == RESULT_REFUSED;
    if (result->kind == RESULT_CREATED) {
        set_state(txn, trade, TRADE_OPEN);
        trade->code_url = result->code_url;
        trade->qr = result->qr;
        entry_of(order, trade->record.id)->status = PAYMENT_OPEN;
        txn_save(txn, &order->record);
        next(txn, trade, OP_QUERY,
             provider_op_backoff(txn, &trade->op, report->policy->query_after_ms));
        return;
    }
    if (result->kind <= RESULT_BUSY) {
        int64_t retry_at_ms = provider_op_backoff(txn, &trade->op, report->policy->retry_ms);
        if (retry_at_ms < MIN(trade->created_at_ms + CREATING_MS_MAX, trade->expires_at_ms)) {
            next(txn, trade, OP_CREATE, retry_at_ms);
            return;
        }
    }
    /* The serial counts its setting and each lease: an earlier call may have made the trade. */
    if (result->kind == RESULT_REFUSED && report->serial == 2) {
        finish_closed(txn, order, trade);
    } else {
        start_closing(txn, order, trade);
    }
}

/* A code can expire before its order does. The shop may then open another trade. */
static void handle_while_open(struct txn *txn, struct order *order, struct trade *trade,
                              const struct provider_policy *policy)
{
    if (txn->now_ms >= trade->expires_at_ms) {
        start_closing(txn, order, trade);
        return;
    }
    int64_t query_at_ms = provider_op_backoff(txn, &trade->op, policy->query_after_ms);
    next(txn, trade, OP_QUERY, MIN(query_at_ms, trade->expires_at_ms));
}

/* "No such trade" proves nothing while a create could still land, or a code still be scanned. */
static void handle_absent(struct txn *txn, struct order *order, struct trade *trade,
                          const struct provider_policy *policy)
{
    int64_t believed_at_ms = trade->expires_at_ms + policy->margin_ms;

    if (trade->state == TRADE_CLOSING && policy->exists_from_scan &&
        txn->now_ms >= believed_at_ms) {
        set_state(txn, trade, TRADE_UNSCANNED);
        release(txn, order, trade);
    }
    if (trade->state == TRADE_UNSCANNED && !payment_is_welcome(order)) {
        /* This commits before the reversal is sent, since that may give money back. */
        set_state(txn, trade, TRADE_REVERSING);
        next(txn, trade, OP_REVERSE, txn->now_ms);
        return;
    }
    if (trade->state != TRADE_CLOSING) {
        believed_at_ms = trade->created_at_ms + policy->watch_ms;
    }
    if (txn->now_ms < believed_at_ms) {
        int64_t query_at_ms = provider_op_backoff(txn, &trade->op, policy->query_after_ms);
        next(txn, trade, OP_QUERY, MIN(query_at_ms, believed_at_ms));
    } else {
        finish_closed(txn, order, trade);
    }
}

/* Only a close that succeeds is proof: "unpaid" is out of date by the time it arrives. */
static void handle_while_closing(struct txn *txn, struct order *order, struct trade *trade,
                                 const struct provider_report *report)
{
    enum result_kind kind = report->result.kind;
    enum op_kind asked = trade->op.kind;

    if (kind == RESULT_UNPAID && asked == OP_QUERY) {
        next(txn, trade, OP_CLOSE, trade->created_at_ms + report->policy->close_after_ms);
    } else if (kind == RESULT_ABSENT && asked != OP_CLOSE) {
        handle_absent(txn, order, trade, report->policy);
    } else {
        bool again = asked == OP_REVERSE && kind <= RESULT_BUSY;
        bool at_once = kind == RESULT_MOVED_ON && trade->op.tries == 0;
        int64_t at_ms = provider_op_backoff(txn, &trade->op, report->policy->retry_ms);
        next(txn, trade, again ? OP_REVERSE : OP_QUERY, at_once ? txn->now_ms : at_ms);
    }
}

static void handle_answer(struct txn *txn, struct order *order, struct trade *trade,
                          const struct provider_report *report)
{
    if (trade->state == TRADE_CREATING) {
        handle_while_creating(txn, order, trade, report);
    } else if (report->result.kind == RESULT_CLOSED) {
        finish_closed(txn, order, trade);
    } else if (trade->state == TRADE_OPEN) {
        handle_while_open(txn, order, trade, report->policy);
    } else {
        handle_while_closing(txn, order, trade, report);
    }
}

/* Notices, and money */

/* The trade may still be payable, so it is closed all the same; but the stock does not wait. */
static void handle_failure(struct txn *txn, struct order *order, struct trade *trade,
                           const struct provider_policy *policy)
{
    if (trade->state > TRADE_OPEN || policy->on_failure == ON_FAILURE_KEEP) {
        return;
    }
    start_closing(txn, order, trade);
    release(txn, order, trade);
    if (order->state == ORDER_PENDING && !payment_any_awaited(order)) {
        order_move(txn, order, ORDER_CANCELLED, CAUSE_PAYMENT_FAILED);
    }
}

static struct payment payment_of(const struct txn *txn, const struct provider_report *report)
{
    return (struct payment){
        .status = PAYMENT_RECEIVED,
        .provider = report->policy->provider,
        .trade_id = report->subject,
        .transaction_id = report->result.transaction_id,
        .amount = report->result.amount,
        .currency = report->result.currency,
        .at_ms = txn->now_ms,
    };
}

static void receive(struct txn *txn, struct order *order, struct transaction *transaction,
                    const struct payment *payment, bool may_be_reversed)
{
    struct payment *entry = entry_of(order, payment->trade_id);
    enum refund_reason reason = REFUND_LATE;

    if (entry->status == PAYMENT_RECEIVED) {
        entry = ARENA_PUSH(&txn->arena, order->payments);
    }
    *entry = *payment;
    bool honoured = payment_can_honour(order, entry, &reason) && !may_be_reversed;
    payment_record(txn, order, entry, transaction, honoured, reason);
}

static void handle_money(struct txn *txn, struct order *order, struct trade *trade,
                         struct transaction *transaction, bool is_new,
                         const struct provider_report *report)
{
    bool is_reversed = report->result.kind == RESULT_REVERSED;
    bool may_be_reversed = is_reversed || trade->state == TRADE_REVERSING;
    struct payment payment = payment_of(txn, report);
    struct refund *misreport = payment_misreport(order, &payment);

    if (misreport != NULL) {
        misreport->error = TEXT("The provider has verified this transaction for another amount, "
                                "which is recorded apart. If that is the same money, write this "
                                "refund off.");
        txn_save(txn, &misreport->record);
        is_new = true;
    }
    if (trade->state == TRADE_PAID && !is_new && !is_reversed) {
        return; /* A repeat. */
    }
    set_state(txn, trade, TRADE_PAID);
    if (is_new) {
        receive(txn, order, transaction, &payment, may_be_reversed);
    }
    if (is_reversed) {
        refund_reversed(txn, order, trade->record.id);
    }
    release(txn, order, trade);
}

enum outcome trade_apply_report(struct txn *txn, const struct provider_report *report,
                                struct verdict *verdict)
{
    const struct provider_result *result = &report->result;
    struct trade *trade = txn_get(txn, RECORD_TRADE, report->subject);
    bool known = trade->record.exists && text_equal(trade->op.provider, report->policy->provider);
    struct order *order = known ? order_open(txn, trade->order_id) : NULL;
    struct transaction *transaction = NULL;

    if (result->kind == RESULT_PAID || result->kind == RESULT_REVERSED) {
        transaction = payment_gather(txn, order, result->transaction_id);
    }
    if (!txn_ready(txn)) {
        return OUTCOME_UNDECIDED;
    }
    if (known && !text_equal(text_or(result->scheme, trade->scheme), trade->scheme)) {
        return verdict_invalid(verdict, NULL,
                               "it is not signed in the way that its trade was opened with");
    }
    bool is_new =
        transaction != NULL &&
        !transaction_has(transaction, (struct transaction_use){trade->order_id, report->subject});
    if (!known && is_new && !result->is_echo) {
        struct payment payment = payment_of(txn, report);
        refund_stray_payment(txn, &payment, transaction);
    } else if (known && transaction != NULL) {
        handle_money(txn, order, trade, transaction, is_new, report);
    } else if (known && result->kind == RESULT_FAILED) {
        handle_failure(txn, order, trade, report->policy);
    } else if (known && provider_op_is_answered_by(&trade->op, report)) {
        handle_answer(txn, order, trade, report);
    }
    return OUTCOME_OK;
}
