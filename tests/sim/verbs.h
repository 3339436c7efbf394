/* The requests that the crowd makes: for each, the rule that it runs and what its reply promises.
 * The comments name their inputs. */
#ifndef LAPSE_SIM_VERBS_H
#define LAPSE_SIM_VERBS_H

#include "call.h"
#include "core/payment/trade.h"
#include "core/settlement/refund_admin.h"
#include "core/settlement/refund_request.h"

extern const struct verb verb_count, verb_adjust;               /* stock_put, stock_adjust */
extern const struct verb verb_sale_put, verb_pause, verb_end;   /* offer, bool, none */
extern const struct verb verb_place, verb_cancel, verb_extend;  /* checkout_... */
extern const struct verb verb_read, verb_watch;                 /* none */
extern const struct verb verb_pay, verb_open_trade;             /* payment_report, trade_call */
extern const struct verb verb_refund, verb_resolve;             /* refund_... */
extern const struct verb verb_retry, verb_stop;                 /* none */
extern const struct verb verb_task, verb_reschedule, verb_drop; /* task_..., none */

struct trade_call {
    size_t provider;
    struct text replaces;
    struct trade_request request;
};

#endif
