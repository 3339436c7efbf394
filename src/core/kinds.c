#include "core/kinds.h"

#include "core/allowance.h"
#include "core/dead_letter.h"
#include "core/node.h"
#include "core/order.h"
#include "core/payment.h"
#include "core/refund.h"
#include "core/roll.h"
#include "core/sale.h"
#include "core/stock.h"
#include "core/task.h"
#include "core/trade.h"

const struct kind kinds[RECORD_KIND_COUNT] = {
    [RECORD_STOCK] = {sizeof(struct stock), NULL, NULL},
    [RECORD_ADJUSTMENT] = {sizeof(struct adjustment), NULL, stock_prune_adjustment},
    [RECORD_ORDER] = {sizeof(struct order), order_settle, order_prune},
    [RECORD_PURCHASE] = {sizeof(struct purchase), NULL, NULL},
    [RECORD_TRANSACTION] = {sizeof(struct transaction), NULL, NULL},
    [RECORD_REFUND] = {sizeof(struct refund), NULL, refund_prune},
    [RECORD_TASK] = {sizeof(struct task), task_settle, task_prune},
    [RECORD_SALE] = {sizeof(struct sale), sale_settle, sale_prune},
    [RECORD_DISPLAY] = {sizeof(struct display), NULL, NULL},
    [RECORD_SLOT] = {sizeof(struct slot), NULL, NULL},
    [RECORD_ALLOWANCE] = {sizeof(struct allowance), NULL, NULL},
    [RECORD_PAGE] = {sizeof(struct page), NULL, NULL},
    [RECORD_DEADLINES] = {sizeof(struct pack), NULL, NULL},
    [RECORD_EVENTS] = {sizeof(struct pack), NULL, NULL},
    [RECORD_SUBSCRIPTION] = {sizeof(struct subscription), subscription_settle, NULL},
    [RECORD_DEAD_LETTER] = {sizeof(struct dead_letter), NULL, dead_letter_prune},
    [RECORD_TRADE] = {sizeof(struct trade), NULL, NULL},
    [RECORD_AGENDA_ENTRY] = {sizeof(struct agenda_entry), NULL, NULL},
    [RECORD_NODE] = {sizeof(struct node_record), NULL, NULL},
};

void *record_open(struct ledger *ledger, enum record_kind kind, struct text id)
{
    struct record *record = ledger_get(ledger, kind, id);

    if (kinds[kind].settle != NULL) {
        kinds[kind].settle(ledger, record);
    }
    return record;
}

enum outcome record_found(const struct ledger *ledger, const struct record *subject,
                          struct verdict *verdict)
{
    if (!ledger_ready(ledger)) {
        return OUTCOME_UNDECIDED;
    }
    verdict->record = subject;
    return subject->exists ? OUTCOME_OK : OUTCOME_NOT_FOUND;
}
