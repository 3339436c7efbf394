#include "core/kinds.h"

#include "core/node.h"
#include "core/order/order.h"
#include "core/order/usage.h"
#include "core/payment/refund.h"
#include "core/payment/trade.h"
#include "core/sale/sale.h"
#include "core/settlement/payment.h"
#include "core/stock/stock.h"
#include "core/subscription/dead_letter.h"
#include "core/task/task.h"
#include "core/txn/sequence.h"

const struct kind kinds[RECORD_KIND_COUNT] = {
    [RECORD_STOCK] = {sizeof(struct stock), NULL, NULL},
    [RECORD_ADJUSTMENT] = {sizeof(struct adjustment), NULL, stock_prune_adjustment},
    [RECORD_ORDER] = {sizeof(struct order), order_settle, order_prune},
    [RECORD_PURCHASE] = {sizeof(struct purchase), NULL, NULL},
    [RECORD_TRANSACTION] = {sizeof(struct transaction), NULL, NULL},
    [RECORD_REFUND] = {sizeof(struct refund), NULL, refund_prune},
    [RECORD_TASK] = {sizeof(struct task), task_settle, task_prune},
    [RECORD_SALE] = {sizeof(struct sale), sale_settle, sale_prune},
    [RECORD_SALE_DETAILS] = {sizeof(struct sale_details), NULL, NULL},
    [RECORD_SLOT] = {sizeof(struct slot), NULL, NULL},
    [RECORD_USAGE] = {sizeof(struct buyer_usage), NULL, NULL},
    [RECORD_PAGE] = {sizeof(struct page), NULL, NULL},
    [RECORD_DEADLINES] = {sizeof(struct pack), NULL, NULL},
    [RECORD_EVENTS] = {sizeof(struct pack), NULL, NULL},
    [RECORD_SUBSCRIPTION] = {sizeof(struct subscription), subscription_settle, NULL},
    [RECORD_DEAD_LETTER] = {sizeof(struct dead_letter), NULL, dead_letter_prune},
    [RECORD_TRADE] = {sizeof(struct trade), NULL, NULL},
    [RECORD_OP_QUEUE_ENTRY] = {sizeof(struct op_queue_entry), NULL, NULL},
    [RECORD_NODE] = {sizeof(struct node_record), NULL, NULL},
};

void *record_open(struct txn *txn, enum record_kind kind, struct text id)
{
    struct record *record = txn_get(txn, kind, id);

    if (kinds[kind].settle != NULL) {
        kinds[kind].settle(txn, record);
    }
    return record;
}

enum outcome record_found(const struct txn *txn, const struct record *subject,
                          struct verdict *verdict)
{
    if (!txn_ready(txn)) {
        return OUTCOME_UNDECIDED;
    }
    verdict->record = subject;
    return subject->exists ? OUTCOME_OK : OUTCOME_NOT_FOUND;
}
