/* The providers' side of refunds. The txn's main rule is kept here: however a refund is retried,
 * stopped or renumbered, its buyer is paid once at most. */
#include "audit.h"
#include "bank.h"

static struct repayment *repayment_of(const struct account *account, struct text reference)
{
    for (size_t i = 0; i < account->repayments.count; i++) {
        if (text_equal(account->repayments.at[i].reference, reference)) {
            return &account->repayments.at[i];
        }
    }
    return NULL;
}

bool bank_has_repaid(const struct account *account, struct text reference)
{
    const struct repayment *repayment = repayment_of(account, reference);

    return repayment != NULL && repayment->accepted;
}

bool bank_has_refused(const struct account *account, struct text reference)
{
    const struct repayment *repayment = repayment_of(account, reference);

    return repayment != NULL && (repayment->declined || repayment->closed);
}

bool bank_is_repaying(const struct sim *sim, const struct account *account, struct text reference)
{
    return bank_has_repaid(account, reference) && !account->closed &&
           sim_wall_ms(sim) < repayment_of(account, reference)->done_at_ms;
}

struct provider_result bank_query_refund(const struct sim *sim, const struct account *account,
                                         struct text reference)
{
    const struct repayment *repayment = repayment_of(account, reference);

    if (repayment != NULL && repayment->closed) {
        return (struct provider_result){RESULT_REFUSED, .spends_reference = true};
    }
    if (repayment == NULL || !repayment->accepted) {
        return (struct provider_result){.kind = RESULT_ABSENT};
    }
    return (struct provider_result){
        .kind = sim_wall_ms(sim) < repayment->done_at_ms ? RESULT_PROCESSING : RESULT_REFUNDED};
}

static void accept(struct sim *sim, struct account *account, struct repayment *repayment,
                   int64_t amount)
{
    for (size_t i = 0; i < account->repayments.count; i++) {
        REQUIRE(!account->repayments.at[i].accepted ||
                    account->repayments.at[i].refund != repayment->refund,
                "P7: refund %.*s is paid under two numbers", TEXT_ARGS(repayment->reference));
    }
    repayment->accepted = true;
    repayment->done_at_ms =
        sim_wall_ms(sim) + sim_between(sim, -1000, sim_one_in(sim, 4) ? 5000 : 1000);
    account->refunded += amount;
    account->closed =
        account->provider->policy.exists_from_scan && account->refunded == account->paid;
    sim_saw(sim, SIGHT_REFUNDED);
}

/* Only a person can make lapse ask for too much: by writing off what the provider has paid after
 * all, or by sending back money for a trade that was pruned. */
static bool is_a_persons_doing(const struct sim *sim, int64_t number)
{
    const struct told_refund *refund = &sim->audit->refunds.at[number];

    return refund->was_written_off || refund->told->reason == REFUND_UNKNOWN_TRADE;
}

static bool is_too_much(const struct sim *sim, const struct account *account, int64_t refund,
                        int64_t amount)
{
    bool excused = is_a_persons_doing(sim, refund);

    for (size_t i = 0; i < account->repayments.count; i++) {
        const struct repayment *other = &account->repayments.at[i];
        excused |= other->accepted && is_a_persons_doing(sim, other->refund);
    }
    REQUIRE(account->refunded + amount <= account->paid || excused,
            "P7: %.*s is refunded more than was paid", TEXT_ARGS(account->id));
    return account->refunded + amount > account->paid;
}

struct provider_result bank_refund(struct sim *sim, struct account *account,
                                   const struct provider_request *request)
{
    struct text reference = request->reference;
    struct repayment *repayment = repayment_of(account, reference);

    if (repayment == NULL) {
        repayment = ARENA_PUSH(&sim->arena, account->repayments);
        repayment->reference = reference;
        repayment->refund = audit_refund_is_ordered(sim->audit, reference, request->refund_amount);
        account->short_until_ms =
            sim_one_in(sim, 5) ? sim_wall_ms(sim) + sim_between(sim, 1, 8000) : 0;
    }
    if (repayment->accepted || repayment->closed) {
        return bank_query_refund(sim, account, reference);
    }
    if (account->reversed) {
        return (struct provider_result){.kind = RESULT_MOVED_ON};
    }
    if (sim_wall_ms(sim) < account->short_until_ms) {
        return (struct provider_result){RESULT_UNKNOWN, .pause_ms = sim_below(sim, 2) * 50};
    }
    if (is_too_much(sim, account, repayment->refund, request->refund_amount) ||
        sim_one_in(sim, 6)) {
        repayment->declined = true;
        return (struct provider_result){RESULT_REFUSED, .is_doubtful = sim_one_in(sim, 2)};
    }
    repayment->closed = sim_one_in(sim, 8);
    if (!repayment->closed) {
        accept(sim, account, repayment, request->refund_amount);
    }
    return bank_query_refund(sim, account, reference);
}
