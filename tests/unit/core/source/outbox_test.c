#include "core/source/outbox.h"

#include "support/request.h"

#define CALL_ID "o:1:0000000000000000"

/* A row whose call only counts how often it is made. */
struct counted_row {
    struct outbox_row row;
    enum outcome outcome;
    int calls;
};

static enum outcome count_call(struct txn *txn, struct outbox_row *row)
{
    struct counted_row *counted = OWNER_OF(row, struct counted_row, row);

    if (!txn_ready(txn)) {
        return OUTCOME_UNDECIDED;
    }
    counted->calls++;
    row->error = outcome_is_success(counted->outcome) ? TEXT_ABSENT : TEXT("{\"status\":409}");
    return counted->outcome;
}

static struct counted_row row_of(int64_t id, enum outcome outcome)
{
    return (struct counted_row){
        {TEXT("o"), id, .method = TEXT("POST"), TEXT("/v1/orders"), TEXT("{}"), .call = count_call},
        .outcome = outcome};
}

static enum outcome run_claim(struct request *request, struct batch *batch)
{
    return outbox_claim(&batch->txn, (struct outbox_claim *)request->input, &(struct verdict){0});
}

static void claim(struct shop *shop, int64_t drained_at_ms)
{
    struct outbox_claim input = {{TEXT("o"), TEXT("holder"), .host = TEXT("host")}, drained_at_ms};

    assert_outcome(ask(shop, run_claim, &input, sizeof input), OK);
}

static enum outcome run_apply(struct request *request, struct batch *batch)
{
    struct outbox_row *row = request->context;
    enum outcome outcome = outbox_apply(&batch->txn, row);

    row->error = arena_copy(&request->shop->arena, row->error);
    return outcome;
}

static struct request *ask_apply(struct shop *shop, struct counted_row *row,
                                 const struct counted_row *previous)
{
    struct request *request = ask(shop, run_apply, "", 0);

    row->row.previous = previous ? &previous->row : NULL;
    row->row.status = 0;
    row->row.error = TEXT_ABSENT;
    request->context = &row->row;
    return request;
}

/* Returns the row's status. */
static int64_t apply(struct shop *shop, struct counted_row *row, const struct counted_row *previous)
{
    assert_outcome(ask_apply(shop, row, previous), OK);
    return row->row.status;
}

static const struct outbox_call *last_refusal(struct shop *shop)
{
    struct request *request = ask_events(shop, 0, 100);

    assert_outcome(request, OK);
    const struct event *event = &request->page.events.at[request->page.events.count - 1];
    assert_int_equal(event->type, EVENT_OUTBOX_REFUSED);
    assert_text_equal(event->topic, TEXT("o"));
    return (const struct outbox_call *)event->subject;
}

static void row_that_is_read_again_gets_its_first_answer(void **state)
{
    struct shop *shop = *state;
    struct counted_row made = row_of(1, OUTCOME_CREATED), refused = row_of(2, OUTCOME_SOLD_OUT);

    claim(shop, 0);
    for (int reading = 0; reading < 2; reading++) {
        assert_int_equal(apply(shop, &made, NULL), 201);
        assert_int_equal(apply(shop, &refused, &made), 409);
        assert_text_equal(refused.row.error, TEXT("{\"status\":409}"));
        refused.outcome = OUTCOME_OK;
        shop_restart(shop);
    }
    assert_int_equal(made.calls + refused.calls, 2);
    assert_int_equal(count_events(shop, EVENT_OUTBOX_REFUSED), 1);
    assert_true(shop_verifies(shop));
}

static void another_row_with_the_same_id_is_made(void **state)
{
    struct counted_row row = row_of(1, OUTCOME_OK);

    claim(*state, 0);
    apply(*state, &row, NULL);
    row.row.fingerprint++;
    apply(*state, &row, NULL);
    assert_int_equal(row.calls, 2);
}

static void refusal_blocks_nothing_and_shows_its_body_only_if_that_is_json(void **state)
{
    struct shop *shop = *state;
    struct counted_row first = row_of(1, OUTCOME_SOLD_OUT), next = row_of(2, OUTCOME_SOLD_OUT);

    claim(shop, 0);
    apply(shop, &first, NULL);
    assert_text_equal(last_refusal(shop)->body, TEXT("{}"));
    next.row.body = TEXT("{");
    apply(shop, &next, &first);
    assert_int_equal(last_refusal(shop)->row_id, 2);
    assert_text_equal(last_refusal(shop)->body, TEXT_ABSENT);
}

static void nothing_is_made_before_a_claim(void **state)
{
    struct counted_row row = row_of(1, OUTCOME_OK);

    assert_int_equal(apply(*state, &row, NULL), 0);
    assert_int_equal(row.calls, 0);
}

static void row_that_cannot_be_made_holds_all_behind_it(void **state)
{
    struct shop *shop = *state;
    struct counted_row late = row_of(1, OUTCOME_OVERLOADED), made = row_of(2, OUTCOME_OK),
                       last = row_of(3, OUTCOME_OK);

    claim(shop, 0);
    assert_int_equal(apply(shop, &made, NULL), 200);
    assert_int_equal(apply(shop, &late, NULL), 0);
    apply(shop, &made, &late);
    assert_int_equal(apply(shop, &last, &made), 0);

    late.outcome = OUTCOME_OK;
    assert_int_equal(apply(shop, &late, NULL), 200);
    assert_int_equal(apply(shop, &made, &late), 200);
    assert_int_equal(apply(shop, &last, &made), 200);
    assert_int_equal(made.calls + last.calls, 2);
}

static void row_follows_a_commit_of_unknown_outcome_only_if_that_was_applied(void **state)
{
    struct shop *shop = *state;

    claim(shop, 0);
    for (int applied = 0; applied <= 1; applied++) {
        struct counted_row first = row_of(applied, OUTCOME_OK), next = row_of(9, OUTCOME_OK);
        shop->store->commits_fail = true;
        shop->store->failed_commit_applies = applied;
        assert_outcome(ask_apply(shop, &first, NULL), STORE_UNAVAILABLE);
        shop->store->commits_fail = false;
        shop_restart(shop);
        assert_int_equal(apply(shop, &next, &first), applied ? 200 : 0);
        assert_int_equal(apply(shop, &first, NULL), 200);
        assert_int_equal(first.calls, applied ? 1 : 2);
    }
}

static void pass_days(struct shop *shop, int days, bool is_drained)
{
    for (int i = 0; i < days; i++) {
        shop_pass(shop, DAY_MS);
        claim(shop, is_drained ? shop->now_ms : 0);
    }
}

static void call_is_kept_until_the_table_has_been_drained_since(void **state)
{
    struct shop *shop = *state;
    struct counted_row row = row_of(1, OUTCOME_OK);

    claim(shop, shop->now_ms);
    apply(shop, &row, NULL);
    pass_days(shop, 100, false);
    assert_true(shop_has(shop, &outbox_call_kind, CALL_ID));
    pass_days(shop, 35, true);
    assert_false(shop_has(shop, &outbox_call_kind, CALL_ID));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(row_that_is_read_again_gets_its_first_answer),
        SHOP_TEST(another_row_with_the_same_id_is_made),
        SHOP_TEST(refusal_blocks_nothing_and_shows_its_body_only_if_that_is_json),
        SHOP_TEST(nothing_is_made_before_a_claim),
        SHOP_TEST(row_that_cannot_be_made_holds_all_behind_it),
        SHOP_TEST(row_follows_a_commit_of_unknown_outcome_only_if_that_was_applied),
        SHOP_TEST(call_is_kept_until_the_table_has_been_drained_since),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
