#include "bank.h"

#include "audit.h"
#include "call.h"
#include "core/txn/limits.h"

#define LIFE_MS_MAX (3 * SECOND_MS)
#define OVERRUN_MS  (2 * SECOND_MS) /* How long a code may outlive the expiry that it was given. */

struct bank {
    struct provider providers[PROVIDERS];
    VECTOR_OF(struct account *) accounts;
};

void bank_open(struct sim *sim)
{
    sim->bank = ARENA_NEW(&sim->arena, struct bank, 1);
    for (int i = 0; i < PROVIDERS; i++) {
        struct provider *provider = &sim->bank->providers[i];
        provider->timeout_ms = 200;
        provider->policy = (struct provider_policy){
            .provider = sim_id(sim, 'b', i),
            .amount_max = AMOUNT_MAX,
            .life_ms_min = SECOND_MS,
            .life_ms_max = LIFE_MS_MAX,
            .life_step_ms = i * 400,
            .refund_gap_ms = 200,
            .on_failure = sim->plan.keeps_on_failure ? ON_FAILURE_KEEP : ON_FAILURE_CANCEL,
            .margin_ms = 500,
            .exists_from_scan = i == 1,
            /* As in life, it is longer than any code lasts by the most wrong of clocks. */
            .watch_ms = LIFE_MS_MAX + OVERRUN_MS + 2 * CLOCK_ERROR_MS_MAX + SECOND_MS,
            .close_limit_ms = sim->plan.close_limit_ms,
            .retry_ms = i == 0 ? 10 : 100,
            .query_after_ms = sim_between(sim, 2, 20) * 100,
            .refund_query_after_ms = 300,
        };
        provider->policy.close_after_ms = sim_below(sim, 2) * SECOND_MS;
    }
}

struct provider *bank_provider(struct sim *sim, size_t index)
{
    return &sim->bank->providers[index];
}

struct text bank_new_trade_id(struct sim *sim, struct provider *provider)
{
    struct account *account = ARENA_NEW(&sim->arena, struct account, 1);

    account->id = sim_id(sim, 't', (int64_t)sim->bank->accounts.count);
    account->provider = provider;
    account->unwelcome = sim_one_in(sim, 20);
    *ARENA_PUSH(&sim->arena, sim->bank->accounts) = account;
    return account->id;
}

struct account *bank_account(struct sim *sim, struct text trade_id)
{
    return sim->bank->accounts.at[sim_number(trade_id)];
}

static struct provider_result found(enum result_kind kind)
{
    return (struct provider_result){.kind = kind};
}

static struct provider_result found_money(struct sim *sim, const struct account *account,
                                          enum result_kind kind)
{
    return (struct provider_result){
        kind, .transaction_id = sim_id(sim, 'p', sim_number(account->id)), .amount = account->paid};
}

/* Buyers, and notices */

static enum outcome decide_notice(struct call *call, struct batch *batch)
{
    return trade_apply_report(&batch->txn, call->input, &call->verdict);
}

static void check_notice(struct call *call)
{
    const struct provider_result *result = &((const struct provider_report *)call->input)->result;
    const struct receipt *receipt = audit_receipt(call->sim->audit, result->transaction_id, true);

    REQUIRE(call->job.outcome == OUTCOME_OK, "a sound notice was refused");
    REQUIRE(result->kind != RESULT_PAID || (receipt != NULL && !receipt->pruned),
            "P7: the notice of %.*s is acknowledged, and its money not recorded",
            TEXT_ARGS(call->subject));
}

static void deliver(struct sim *sim, const struct account *account, struct provider_result result)
{
    static const struct verb notice = {"notice", decide_notice, .check = check_notice,
                                       .urgent = true};
    struct provider_report report = {&account->provider->policy, account->id, .result = result};

    call_make(sim, &notice, account->id, &report, sizeof report);
}

static void notify(struct sim *sim, const struct account *account, struct provider_result result)
{
    if (!sim_fault(sim, FAULT_LOST_NOTICE)) {
        deliver(sim, account, result);
    }
}

static void notify_of_payment(struct sim *sim, void *subject)
{
    notify(sim, subject, found_money(sim, subject, RESULT_PAID));
}

static bool is_payable(const struct sim *sim, const struct account *account)
{
    return account->issued && !account->closed && account->paid == 0 &&
           sim_wall_ms(sim) < account->expires_at_ms;
}

static void pay(struct sim *sim, void *subject)
{
    struct account *account = subject;

    if (is_payable(sim, account)) {
        account->paid = account->amount + sim_one_in(sim, 20);
        sim_trace(sim, "bank: %.*s is paid", TEXT_ARGS(account->id));
        sim_saw(sim, SIGHT_PROVIDER_PAID);
        sim_after(sim, sim_between(sim, 1, sim_one_in(sim, 3) ? 6000 : 100), notify_of_payment,
                  account);
    }
}

/* A payment that was under way outruns a close. Only its notice can tell of it. */
static void pay_after_close(struct sim *sim, void *subject)
{
    struct account *account = subject;

    if (account->paid == 0) {
        account->paid = account->amount;
        account->closed = false;
        sim_saw(sim, SIGHT_PAID_AFTER_CLOSE);
        deliver(sim, account, found_money(sim, account, RESULT_PAID));
    }
}

static void scan(struct sim *sim, void *subject)
{
    struct account *account = subject;

    if (!is_payable(sim, account)) {
        return;
    }
    account->exists = true;
    if (sim_one_in(sim, 8)) {
        notify(sim, account, found(RESULT_FAILED)); /* The buyer may yet try again. */
    }
    if (!sim_one_in(sim, 6)) {
        sim_after(sim, sim_between(sim, 1, sim_one_in(sim, 2) ? 10 : 400), pay, account);
    }
}

void bank_show_code(struct sim *sim, struct text trade_id)
{
    struct account *account = bank_account(sim, trade_id);

    REQUIRE(account->issued, "%.*s has a code that no provider gave", TEXT_ARGS(trade_id));
    if (!sim_one_in(sim, 4)) {
        int64_t life_ms = MAX(account->expires_at_ms - sim_wall_ms(sim), 1);
        sim_after(sim, sim_between(sim, sim_one_in(sim, 2) ? 1 : life_ms * 3 / 4, life_ms), scan,
                  account);
    }
}

/* Calls from lapse */

static struct provider_result create(struct account *account,
                                     const struct provider_request *request)
{
    if (account->unwelcome) {
        return found(RESULT_REFUSED);
    }
    if (account->closed || account->paid > 0) {
        return found(RESULT_MOVED_ON);
    }
    account->issued = true;
    account->exists |= !account->provider->policy.exists_from_scan;
    account->amount = request->amount;
    account->expires_at_ms = request->expires_at_ms + sim_number(account->id) % 3 * OVERRUN_MS / 2;
    return (struct provider_result){RESULT_CREATED, .code_url = account->id};
}

static struct provider_result query(struct sim *sim, const struct account *account)
{
    if (!account->exists) {
        return found(RESULT_ABSENT);
    }
    if (account->closed) {
        return found(RESULT_CLOSED);
    }
    return account->paid > 0 ? found_money(sim, account, RESULT_PAID) : found(RESULT_UNPAID);
}

static struct provider_result close_trade(struct account *account)
{
    if (!account->exists) {
        return found(RESULT_ABSENT);
    }
    account->closed |= account->paid == 0;
    return found(account->closed ? RESULT_CLOSED : RESULT_MOVED_ON);
}

static struct provider_result reverse(struct sim *sim, struct account *account)
{
    if (account->paid == 0 || account->refunded > 0) {
        return close_trade(account);
    }
    if (!account->reversed) {
        sim_saw(sim, SIGHT_REVERSED);
    }
    account->reversed = account->closed = true;
    struct provider_result result = found_money(sim, account, RESULT_REVERSED);
    const struct receipt *receipt = audit_receipt(sim->audit, result.transaction_id, true);
    REQUIRE(receipt == NULL || !receipt->honoured, "P7: %.*s paid its order, and was reversed",
            TEXT_ARGS(account->id));
    return result;
}

struct provider_result bank_serve(struct sim *sim, const struct provider_request *request)
{
    struct account *account = bank_account(sim, request->trade_id);

    REQUIRE(audit_trade(sim->audit, account->id)->seen,
            "P1: the provider is called about %.*s, which is not durable", TEXT_ARGS(account->id));
    switch (request->kind) {
    case OP_CREATE:
        return create(account, request);
    case OP_CLOSE:
        if (account->exists && !sim->calm && sim_one_in(sim, 10)) {
            sim_after(sim, sim_between(sim, 1, 500), pay_after_close, account);
        }
        return close_trade(account);
    case OP_REVERSE:
        return reverse(sim, account);
    case OP_REFUND:
        return bank_refund(sim, account, request);
    case OP_REFUND_QUERY:
        return bank_query_refund(sim, account, request->reference);
    default:
        return query(sim, account);
    }
}

const char *bank_unfinished(struct sim *sim)
{
    for (size_t i = 0; i < sim->bank->accounts.count; i++) {
        const struct account *account = sim->bank->accounts.at[i];
        bool kept = account->paid > 0 && !account->reversed;
        if (is_payable(sim, account) ||
            (kept && audit_receipt(sim->audit, sim_id(sim, 'p', (int64_t)i), true) == NULL)) {
            return arena_format(&sim->arena, "P7: the money of t%zu is not recorded", i).at;
        }
    }
    return NULL;
}
