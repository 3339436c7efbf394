/* Who did what: `by` in the histories of orders and refunds, and on events. */
#include "support/request.h"

static void assert_event_by(struct shop *shop, enum event_type type, const char *by)
{
    assert_text_equal(last_event(shop, type)->by, text_of(by));
}

static void each_step_names_its_caller_and_reason(void **state)
{
    struct shop *shop = *state;
    struct order_edit edit = edit_of("a", 1);

    shop->by = "shop";
    ask_order(shop, order_of(shop, "a", NULL, 0));
    shop->by = "desk/mei";
    ask_extension(shop, (struct checkout_extend){TEXT("a"), TEXT("Asked"), shop->now_ms + DAY_MS});
    shop->by = NULL;
    edit.amount = PRICE;
    edit.reason = TEXT("Quoted");
    ask_edit(shop, edit);
    shop->by = "desk/li";
    ask_cancellation(shop, (struct checkout_cancel){TEXT("a"), .reason = TEXT("Fraud")});
    assert_order_shows(shop, "a", "history.*.cause", "placed extended edited cancelled");
    assert_order_shows(shop, "a", "history.*.by", "shop desk/mei null desk/li");
    assert_order_shows(shop, "a", "history.*.reason", "- Asked Quoted Fraud");
    assert_event_by(shop, EVENT_ORDER_EXTENDED, "desk/mei");
    assert_event_by(shop, EVENT_ORDER_CHANGED, NULL);
    assert_event_by(shop, EVENT_ORDER_CANCELLED, "desk/li");
}

static void expiry_is_not_the_doing_of_a_request_that_comes_upon_it(void **state)
{
    struct shop *shop = *state;

    shop->by = "shop";
    ask_stock(shop, stock_of("tea", 1));
    ask_order(shop, order_of(shop, "a", "tea", 1));
    assert_outcome(ask_part(shop, "a", "deposit", 30), OK);
    shop->sweep_held = true;
    shop_advance(shop, HOLD_MS);
    assert_refunded(ask_pay(shop, "a", "rest", 70), REFUND_LATE);
    assert_order_shows(shop, "a", "history.*.by", "shop shop null");
    assert_order_shows(shop, "a", "refunds.*.history.0.by", "null shop");
    assert_event_by(shop, EVENT_ORDER_EXPIRED, NULL);
}

static void turn_in_a_queue_is_not_the_doing_of_whoever_made_way(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 1));
    ask_sale(shop, "sale", "tea", 1, 1);
    shop->by = "shop";
    ask_order(shop, queued_order_of(shop, "holder", "tea", 1));
    ask_order(shop, queued_order_of(shop, "next", "tea", 1));
    shop->by = "desk";
    ask_cancel(shop, "holder");
    assert_order_shows(shop, "next", "history.*.by", "shop null");
    assert_event_by(shop, EVENT_ORDER_CREATED, NULL);
}

static void changes_to_a_sale_name_their_caller_and_its_end_by_time_does_not(void **state)
{
    struct shop *shop = *state;

    shop->by = "desk";
    ask_stock(shop, stock_of("tea", 2));
    ask_sale(shop, "sale", "tea", 1, 1);
    for (int repeat = 0; repeat < 2; repeat++) {
        ask_sale(shop, "sale", "tea", 2, 1);
        ask_pause(shop, "sale", true);
    }
    assert_outcome(ask_pause(shop, "sale", false), OK);
    for (enum event_type type = EVENT_SALE_CHANGED; type <= EVENT_SALE_RESUMED; type++) {
        assert_int_equal(count_events(shop, type), 1);
        assert_event_by(shop, type, "desk");
    }
    assert_event_by(shop, EVENT_STOCK_CHANGED, "desk");

    shop->sweep_held = true;
    shop_advance(shop, DAY_MS);
    assert_outcome(ask_pause(shop, "sale", true), SALE_ENDED);
    assert_event_by(shop, EVENT_SALE_ENDED, NULL);
}

static void refund_keeps_every_attempt(void **state)
{
    struct shop *shop = *state;
    struct refund_resolve failure = {TEXT("r"), TEXT("Bounced"), REFUND_FAILED, ABSENT};

    ask_order(shop, order_of(shop, "a", NULL, 0));
    ask_pay(shop, "a", "t", PRICE);
    shop->by = "mei";
    ask_refund(shop,
               (struct refund_request){
                   .order_id = TEXT("a"), .id = TEXT("r"), .note = TEXT("Broken"), .amount = 1});
    shop->by = "li";
    ask_resolution(shop, failure);
    ask_resolution(shop, failure);
    shop->by = "wu";
    ask_retry(shop, TEXT("r"));
    ask_resolve(shop, TEXT("r"), REFUND_SUCCEEDED);

    const struct refund *refund = read_refund(shop, "r");
    assert_shows(shop, refund, "history.*.state", "due failed due succeeded");
    assert_shows(shop, refund, "history.*.by", "mei li wu wu");
    assert_shows(shop, refund, "history.0.note", "Broken");
    assert_shows(shop, refund, "history.1.error", "Bounced");
    assert_shows(shop, refund, "error", "null");
    assert_event_by(shop, EVENT_REFUND_FAILED, "li");
}

static void refund_with_a_full_history_can_only_be_finished(void **state)
{
    struct shop *shop = *state;

    ask_order(shop, order_of(shop, "a", NULL, 0));
    ask_pay(shop, "a", "t", PRICE);
    ask_refund(shop, (struct refund_request){.order_id = TEXT("a"), .id = TEXT("r"), .amount = 1});
    for (int i = 0; i < REFUND_STEPS_MAX / 2; i++) {
        ask_retry(shop, TEXT("r"));
        ask_resolve(shop, TEXT("r"), REFUND_FAILED);
    }
    assert_int_equal(read_refund(shop, "r")->history.count, REFUND_STEPS_MAX);
    assert_no_change(ask_retry(shop, TEXT("r")), ORDER_FULL);
    shop->by = "another";
    assert_no_change(ask_resolve(shop, TEXT("r"), REFUND_FAILED), ORDER_FULL);
    assert_outcome(ask_resolve(shop, TEXT("r"), REFUND_WRITTEN_OFF), OK);
}

static void errors_of_automatic_tries_leave_room_for_an_operator(void **state)
{
    struct shop *shop = *state;
    struct batch batch;

    ask_order(shop, order_of(shop, "a", NULL, 0));
    ask_pay(shop, "a", "t", PRICE);
    assert_outcome(
        ask_refund(shop,
                   (struct refund_request){.order_id = TEXT("a"), .id = TEXT("r"), .amount = 1}),
        OK);
    shop_begin(shop, &batch);
    struct refund *refund = (struct refund *)shop_stored(&batch, &refund_kind, "r");
    refund_set_error(&batch.txn, refund, TEXT("Busy"));
    refund_set_error(&batch.txn, refund, TEXT("Busy"));
    assert_int_equal(refund->history.count, 2);
    for (int i = 0; i <= REFUND_STEPS_MAX; i++) {
        refund_set_error(&batch.txn, refund, text_of(shop_id(shop, "Error ", i)));
    }
    assert_int_equal(refund->history.count, REFUND_STEPS_MAX / 4);
    assert_text_equal(refund->error, TEXT("Error 200"));
    batch_end(&batch);
}

static void event_shows_all_that_its_order_does_without_the_bookkeeping(void **state)
{
    struct shop *shop = *state;
    struct order_input place = order_of(shop, "a", NULL, 0);
    struct order_edit edit = edit_of("a", 1);

    ask_order(shop, order_of(shop, "first", NULL, 0));
    place.order.fingerprint = edit.fingerprint = 7;
    edit.amount = PRICE;
    ask_order(shop, place);
    ask_edit(shop, edit);
    assert_outcome(ask_pay(shop, "a", "t", PRICE), OK);

    const struct order *stored = shop_copy(shop, &order_kind, "a");
    const struct order *copy = (const struct order *)last_event(shop, EVENT_ORDER_PAID)->subject;
    assert_text_equal(shown_json(shop, copy), shown_json(shop, stored));
    assert_true(stored->number && stored->fingerprint && stored->history.at[1].fingerprint);
    assert_false(copy->number || copy->fingerprint || copy->history.at[1].fingerprint);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VERIFIED_TEST(each_step_names_its_caller_and_reason),
        VERIFIED_TEST(expiry_is_not_the_doing_of_a_request_that_comes_upon_it),
        VERIFIED_TEST(turn_in_a_queue_is_not_the_doing_of_whoever_made_way),
        VERIFIED_TEST(changes_to_a_sale_name_their_caller_and_its_end_by_time_does_not),
        VERIFIED_TEST(refund_keeps_every_attempt),
        VERIFIED_TEST(refund_with_a_full_history_can_only_be_finished),
        VERIFIED_TEST(errors_of_automatic_tries_leave_room_for_an_operator),
        VERIFIED_TEST(event_shows_all_that_its_order_does_without_the_bookkeeping),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
