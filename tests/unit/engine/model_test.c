/* Random requests, clock advances, late sweeps, failed commits and restarts, on the engine and on
 * the model in support/model.h. LAPSE_TEST_RUNS sets the number of runs. Each has a seed of its
 * own, counting up from LAPSE_TEST_SEED, and the one that fails is printed. */
#include <inttypes.h>
#include <stdlib.h>

#include "base/memory.h"
#include "support/trial.h"

#define RUNS_DEFAULT 150
#define ROUNDS       80

static void sweep(struct trial *trial)
{
    trial->shop->sweep_held = false;
    model_sweep(&trial->model);
    shop_run(trial->shop);
    trial_check_state(trial);
}

static void advance(struct trial *trial, int64_t duration_ms)
{
    shop_advance(trial->shop, duration_ms);
    trial->model.now_ms = trial->shop->now_ms;
}

static void run_batch(struct trial *trial)
{
    struct shop *shop = trial->shop;
    struct model before = trial->model;

    shop->store->commits_fail = !shop->sweep_held && trial_one_in(trial, 20);
    shop->store->failed_commit_applies = trial_one_in(trial, 2);
    if (!shop->sweep_held) {
        model_sweep(&trial->model);
    }
    for (int64_t left = trial_between(trial, 1, 16); left > 0; left--) {
        trial_ask(trial);
    }
    shop_step(shop);
    if (shop->store->commits_fail && !shop->store->failed_commit_applies) {
        trial->model = before;
    }
    if (shop->store->commits_fail || trial_one_in(trial, 15)) {
        shop->store->commits_fail = false;
        shop_restart(shop);
    }
    trial_check_state(trial);
}

static void run_round(struct trial *trial)
{
    struct shop *shop = trial->shop;

    advance(trial, trial_one_in(trial, 20) ? trial_between(trial, 1, 3000)
                                           : trial_between(trial, 0, 3) * 100);
    shop->sweep_held ^= trial_one_in(trial, shop->sweep_held ? 5 : 10);

    /* The model learns of pruning by looking, which it cannot do within a batch. */
    if (!shop->sweep_held && (shop->retention.ms < DAY_MS || trial_one_in(trial, 10))) {
        sweep(trial);
        if (trial_one_in(trial, 4)) {
            trial_check_lists(trial);
        }
    }
    run_batch(trial);
}

/* Let everything close, return all money that is owed, and wait out retention. */
static void wind_up(struct trial *trial)
{
    struct shop *shop = trial->shop;
    struct listing_query all = query_of(MODEL_ORDERS * 2 * MODEL_MONEY);

    advance(trial, HOUR_MS);
    sweep(trial);
    assert_int_equal(model_order_count(&trial->model, OPEN, ANY, ANY), 0);

    struct request *refunds = ask_list(shop, listing_of_refunds, all);
    struct request *stock = ask_list(shop, listing_of_stock, all);
    assert_outcome(stock, OK);
    for (size_t i = 0; i < refunds->listing.records.count; i++) {
        ask_resolve(shop, refunds->listing.records.at[i]->id, REFUND_SUCCEEDED);
    }
    shop_run(shop);
    shop_pass(shop, shop->retention.paid_ms + SECOND_MS);
    assert_int_equal(shop->store->rows, 1 + stock->listing.records.count);
}

static void run_trial(uint64_t seed, int64_t *outcome_counts)
{
    struct trial *trial = memory_new(sizeof *trial);

    /* Neighbouring states would give one sequence, shifted. */
    trial->random.state = random_next(&(struct random){seed});
    trial->outcome_counts = outcome_counts;
    trial->shop = shop_new();
    trial->shop->retention.ms = trial_one_in(trial, 2) ? 2 * SECOND_MS : DAY_MS;
    trial->shop->retention.paid_ms = 3 * trial->shop->retention.ms;
    shop_restart(trial->shop);
    for (int round = 0; round < ROUNDS; round++) {
        run_round(trial);
    }
    wind_up(trial);
    shop_free(trial->shop);
    free(trial);
}

/* Otherwise the commands have drifted away from the rules that they are meant to test. */
static void assert_rare_outcomes_came_up(const int64_t *counts)
{
    static const enum outcome rare[] = {
        OUTCOME_ACCEPTED,         OUTCOME_ID_CONFLICT,      OUTCOME_ALL_HELD,
        OUTCOME_SOLD_OUT,         OUTCOME_STOCK_CHANGED,    OUTCOME_BELOW_HELD,
        OUTCOME_ALREADY_PAID,     OUTCOME_REFUND_DUE,       OUTCOME_REFUND_TOO_LARGE,
        OUTCOME_ALREADY_RESOLVED, OUTCOME_SALE_NOT_STARTED, OUTCOME_SALE_STARTED,
        OUTCOME_SALE_PAUSED,      OUTCOME_SALE_ENDED,       OUTCOME_LIMIT_REACHED,
        OUTCOME_QUEUE_FULL,       OUTCOME_TASK_CHANGED,     OUTCOME_ALREADY_FIRED,
        OUTCOME_ORDER_CHANGED,    OUTCOME_BELOW_PAID,       OUTCOME_AMOUNT_REQUIRED,
    };

    for (size_t i = 0; i < COUNT_OF(rare); i++) {
        if (counts[rare[i]] == 0) {
            fail_msg("no command ended as %s", outcome_facts[rare[i]].code);
        }
    }
}

static void engine_agrees_with_the_model(void **state)
{
    uint64_t *seed = *state;
    int64_t runs = check_setting("LAPSE_TEST_RUNS", RUNS_DEFAULT), counts[OUTCOME_COUNT] = {0};

    *seed = check_random().state;
    for (int64_t run = 0; run < runs; run++, ++*seed) {
        run_trial(*seed, counts);
    }
    if (runs >= RUNS_DEFAULT) {
        assert_rare_outcomes_came_up(counts);
    }
}

int main(void)
{
    uint64_t seed = 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(engine_agrees_with_the_model, &seed)};
    int failures = cmocka_run_group_tests(tests, NULL, NULL);

    if (failures > 0) {
        print_error("To repeat it: LAPSE_TEST_SEED=%" PRIu64 " LAPSE_TEST_RUNS=1\n", seed);
    }
    return failures;
}
