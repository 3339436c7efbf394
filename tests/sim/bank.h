/* The payment providers and the buyers who pay there: where money really moves. One provider has
 * a trade from its creation, as WeChat Pay does; the other from the buyer's scan, as Alipay does.
 * It goes by the true clock, and knows of lapse only what lapse has asked of it. */
#ifndef LAPSE_SIM_BANK_H
#define LAPSE_SIM_BANK_H

#include "payment/provider.h"
#include "sim.h"

#define BANK_DELAY_MS_MAX (3 * SECOND_MS) /* Of a call on its way there. */

/* All that the provider has been asked under one refund number. */
struct repayment {
    struct text reference;
    int64_t refund; /* The number of lapse's refund. */
    bool accepted;
    bool declined; /* At some time, though the same number may be accepted later. */
    bool closed;   /* The number is spent. */
    int64_t done_at_ms;
};

/* A trade, as the provider has it. Trade "t7" has account 7, and is paid by transaction "p7". */
struct account {
    struct text id;
    struct provider *provider;
    bool issued, exists, closed, unwelcome;
    int64_t amount, expires_at_ms;
    int64_t paid, refunded;
    bool reversed;
    int64_t short_until_ms; /* Until then the merchant's balance is too low for its refunds. */
    VECTOR_OF(struct repayment) repayments;
};

void bank_open(struct sim *sim);
struct provider *bank_provider(struct sim *sim, size_t index);

/* An id that no trade has had. */
struct text bank_new_trade_id(struct sim *sim, struct provider *provider);
struct account *bank_account(struct sim *sim, struct text trade_id);

struct provider_result bank_serve(struct sim *sim, const struct provider_request *request);

/* A buyer has been shown the trade's code, and may pay it some time. */
void bank_show_code(struct sim *sim, struct text trade_id);

/* Words for money that lapse has not accounted for yet, or NULL. */
const char *bank_unfinished(struct sim *sim);

/* In bank_refunds.c. */

struct provider_result bank_refund(struct sim *sim, struct account *account,
                                   const struct provider_request *request);
struct provider_result bank_query_refund(const struct sim *sim, const struct account *account,
                                         struct text reference);

/* Whether the money of this refund has gone back, or is on its way. */
bool bank_has_repaid(const struct account *account, struct text reference);
bool bank_has_refused(const struct account *account, struct text reference);

/* Whether it has accepted the refund, and has yet to say that the money has moved. */
bool bank_is_repaying(const struct sim *sim, const struct account *account, struct text reference);

#endif
