/* The calls that the workload makes: for each, the rule that it runs and the checks on its reply.
 * The comments name their inputs. */
#ifndef LAPSE_SIM_CALL_TYPES_H
#define LAPSE_SIM_CALL_TYPES_H

#include "call.h"
#include "core/payment/trade.h"
#include "core/settlement/refund_admin.h"
#include "core/settlement/refund_request.h"

extern const struct call_type stock_put_call, adjust_call;          /* stock_put, stock_adjust */
extern const struct call_type sale_put_call, pause_call, end_call;  /* sale_put, bool, none */
extern const struct call_type place_call, cancel_call, extend_call; /* checkout_... */
extern const struct call_type read_call, watch_call;                /* none */
extern const struct call_type pay_call, open_trade_call;            /* payment_report, trade_call */
extern const struct call_type refund_call, resolve_call;            /* refund_... */
extern const struct call_type retry_call, stop_call;                /* none */
extern const struct call_type task_put_call, reschedule_call, task_cancel_call; /* task_..., none */

struct trade_call {
    size_t provider;
    struct text replaces;
    struct trade_request request;
};

#endif
