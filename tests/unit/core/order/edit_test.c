#include "support/request.h"

/* The order is "a", and Ann's. */
static void hold_tea(struct shop *shop, int64_t quantity, int64_t on_hand)
{
    struct order_input place = order_of(shop, "a", "tea", quantity);

    place.order.buyer = TEXT("ann");
    ask_stock(shop, stock_of("tea", on_hand));
    ask_stock(shop, stock_of("cup", 1));
    assert_outcome(ask_order(shop, place), CREATED);
}

/* The same in a sale, which has `allotted` of the ten that there are. */
static void hold_sale_tea(struct shop *shop, int64_t quantity, int64_t allotted, int64_t limit)
{
    ask_stock(shop, stock_of("tea", 10));
    ask_stock(shop, stock_of("cup", 1));
    ask_sale(shop, "sale", "tea", allotted, limit);
    assert_outcome(ask_order(shop, sale_order_of(shop, "a", "ann", "tea", quantity)), CREATED);
}

/* The edit that makes the order's next version. */
static struct order_edit next_edit(struct shop *shop)
{
    return edit_of("a", order_version(read_order(shop, "a")));
}

static struct order_edit to_items(struct shop *shop, int64_t tea, int64_t cups)
{
    struct order_edit edit = next_edit(shop);

    if (tea > 0) {
        add_line(shop, &edit.lines, "tea", tea);
    }
    if (cups > 0) {
        add_line(shop, &edit.lines, "cup", cups);
    }
    return edit;
}

static struct order_edit to_amount(struct shop *shop, int64_t amount)
{
    struct order_edit edit = next_edit(shop);

    edit.amount = amount;
    edit.fingerprint = (uint64_t)amount;
    return edit;
}

/* The reply has the order as the batch does, so it would show a change that was never saved. */
static const char *code_of_idle_edit(struct shop *shop, struct order_edit edit)
{
    struct text before = shown_json(shop, read_order(shop, "a"));
    struct request *request = ask_edit(shop, edit);
    const char *code = code_without_commit(request);

    assert_text_equal(shown_json(shop, request->verdict.record), before);
    return code;
}

#define assert_idle_edit(shop, edit, outcome)                                                      \
    assert_string_equal(code_of_idle_edit(shop, edit), outcome_facts[OUTCOME_##outcome].code)

/* Units */

static void last_unit_is_never_let_go_while_another_item_is_added(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 1);
    struct request *edit = ask_edit(shop, to_items(shop, 1, 1));
    assert_outcome(ask_order(shop, order_of(shop, "rival", "tea", 1)), ALL_HELD);
    assert_outcome(edit, OK);
    assert_order_shows(shop, "a", "version", "2");
    assert_order_shows(shop, "a", "amount", "200");
    assert_string_equal(read_figures(shop, "cup"), "0/1/0/0");
    assert_shows(shop, last_event(shop, EVENT_ORDER_CHANGED)->subject, "items.*.sku", "tea cup");

    shop_pass(shop, HOLD_MS);
    assert_string_equal(read_figures(shop, "tea"), "1/0/0/0");
    assert_string_equal(read_figures(shop, "cup"), "1/0/0/0");
}

static void refused_edit_changes_nothing(void **state)
{
    static const struct {
        const char *sale, *sku;
        int64_t quantity;
        enum outcome outcome;
    } additions[] = {
        {NULL, "cup", 1, OUTCOME_ALL_HELD},
        {NULL, "cup", 2, OUTCOME_SOLD_OUT},
        {NULL, "missing", 1, OUTCOME_UNKNOWN_SKU},
        {NULL, "unpriced", 1, OUTCOME_PRICE_MISSING},
        {NULL, "foreign", 1, OUTCOME_CURRENCY_MISMATCH},
        {NULL, "gold", 1, OUTCOME_INVALID_REQUEST},
        {"missing", "gold", 1, OUTCOME_NOT_FOUND},
        {"paused", "gold", 1, OUTCOME_SALE_PAUSED},
        {"ended", "gold", 1, OUTCOME_SALE_ENDED},
        {"live", "gold", 2, OUTCOME_LIMIT_REACHED},
        {"live", "cup", 1, OUTCOME_UNKNOWN_SKU},
    };
    struct shop *shop = *state;

    hold_tea(shop, 2, 2);
    ask_stock(shop, priced_stock_of("unpriced", ABSENT, NULL));
    ask_stock(shop, priced_stock_of("foreign", PRICE, "JPY"));
    ask_stock(shop, priced_stock_of("gold", AMOUNT_MAX, NULL));
    ask_order(shop, order_of(shop, "rival", "cup", 1));
    ask_sale(shop, "paused", "gold", 1, 1);
    ask_pause(shop, "paused", true);
    ask_sale(shop, "ended", "gold", 1, 1);
    ask_end(shop, "ended");
    ask_sale(shop, "live", "gold", 2, 1);
    for (size_t i = 0; i < COUNT_OF(additions); i++) {
        struct order_edit edit = to_items(shop, 1, 0);
        edit.data = TEXT("1");
        add_charge(shop, &edit.charges, "shipping", 8);
        add_sale_line(shop, &edit.lines, additions[i].sale, additions[i].sku,
                      additions[i].quantity);
        assert_string_equal(code_of_idle_edit(shop, edit),
                            outcome_facts[additions[i].outcome].code);
    }
}

static void edit_needs_something_to_change_and_an_order_to_change(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 1);
    assert_invalid(ask_edit(shop, next_edit(shop)), "body");
    struct order_edit edit = to_amount(shop, 1);
    edit.id = TEXT("missing");
    assert_no_change(ask_edit(shop, edit), NOT_FOUND);
}

static void only_a_pending_order_is_edited_even_if_the_sweep_is_behind(void **state)
{
    struct shop *shop = *state;

    hold_sale_tea(shop, 1, 1, 1);
    struct order_edit edit = to_amount(shop, 1);
    assert_outcome(ask_order(shop, queued_order_of(shop, "queued", "tea", 1)), ACCEPTED);
    edit.id = TEXT("queued");
    assert_no_change(ask_edit(shop, edit), NOT_PENDING);

    edit.id = TEXT("a");
    shop->sweep_held = true;
    shop_advance(shop, HOLD_MS);
    assert_outcome(ask_edit(shop, edit), NOT_PENDING);
    assert_order_shows(shop, "a", "history.*.cause", "placed deadline");
}

/* Versions */

static void one_of_two_edits_of_a_version_wins(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 1);
    struct order_edit first = to_amount(shop, 90), second = to_amount(shop, 80);
    ask_edit(shop, first);
    assert_outcome(ask_edit(shop, second), ORDER_CHANGED);
    second.expected_version = 3;
    assert_idle_edit(shop, second, ORDER_CHANGED);
    assert_order_shows(shop, "a", "amount", "90");
}

static void repeat_of_any_earlier_edit_changes_nothing_even_once_paid(void **state)
{
    struct shop *shop = *state;
    struct order_edit edits[3];

    hold_tea(shop, 1, 1);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        edits[i] = to_amount(shop, 90 - (int64_t)i);
        assert_outcome(ask_edit(shop, edits[i]), OK);
    }
    shop_restart(shop);
    shop_run(shop);
    assert_idle_edit(shop, edits[0], OK);
    assert_outcome(ask_pay(shop, "a", "t", 88), OK);
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        assert_idle_edit(shop, edits[i], OK);
    }
    assert_idle_edit(shop, to_amount(shop, 1), NOT_PENDING);
    assert_no_change(ask_order(shop, order_of(shop, "a", "tea", 1)), OK);
    assert_int_equal(count_events(shop, EVENT_ORDER_CHANGED), 3);
}

static void order_full_of_changes_still_knows_them_and_can_be_paid(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 1);
    struct order_edit first = to_amount(shop, 1), edit = first;
    for (int i = 1; i <= ORDER_CHANGES_MAX / 2; i++) {
        ask_edit(shop, edit);
        ask_extend(shop, "a", shop->now_ms + HOLD_MS + i);
        edit.expected_version++;
    }
    assert_int_equal(read_order(shop, "a")->history.count, 1 + ORDER_CHANGES_MAX);
    assert_idle_edit(shop, edit, ORDER_FULL);
    assert_no_change(ask_extend(shop, "a", shop->now_ms + DAY_MS), ORDER_FULL);
    assert_idle_edit(shop, first, OK);
    assert_outcome(ask_pay(shop, "a", "t", 1), OK);
}

static void history_says_what_each_edit_changed(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 2);
    struct order_edit edit = to_items(shop, 2, 0);
    add_charge(shop, &edit.charges, "shipping", 8);
    ask_edit(shop, edit);
    edit = to_items(shop, 2, 0);
    edit.data = TEXT("{}");
    ask_edit(shop, edit);
    assert_order_shows(shop, "a", "history.1.changed.*", "items charges amount");
    assert_order_shows(shop, "a", "history.2.changed.*", "data");
    assert_order_shows(shop, "a", "history.*.version", "- 2 3");
    assert_order_shows(shop, "a", "history.*.previous_amount", "- 100 -");
    assert_order_shows(shop, "a", "history.*.amount", "- 208 -");
}

/* Money */

static void kept_line_keeps_its_price_and_a_new_one_takes_todays(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 1);
    ask_stock(shop, priced_stock_of("tea", 7, NULL));
    ask_stock(shop, priced_stock_of("cup", 9, NULL));
    assert_outcome(ask_edit(shop, to_items(shop, 2, 1)), OK);
    assert_order_shows(shop, "a", "items.*.price", "100 9");
    assert_order_shows(shop, "a", "amount", "209");
}

static void amount_is_worked_out_again_only_for_items_or_charges(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 2);
    struct order_edit edit = to_amount(shop, 77);
    add_charge(shop, &edit.charges, "shipping", 8);
    ask_edit(shop, edit);
    edit = next_edit(shop);
    edit.data = TEXT("1");
    ask_edit(shop, edit);
    assert_order_shows(shop, "a", "amount", "77");

    ask_edit(shop, to_items(shop, 2, 0));
    assert_order_shows(shop, "a", "amount", "208");
    edit = next_edit(shop);
    add_charge(shop, &edit.charges, "", 0);
    edit.charges.count = 0;
    ask_edit(shop, edit);
    assert_order_shows(shop, "a", "amount", "200");
    assert_order_shows(shop, "a", "data", "1");
}

static void amount_that_was_given_does_not_give_way_to_a_charge_alone(void **state)
{
    struct shop *shop = *state;
    struct order_input place = order_of(shop, "a", NULL, 0);

    place.order.amount = 500;
    ask_order(shop, place);
    struct order_edit edit = next_edit(shop);
    add_charge(shop, &edit.charges, "shipping", 8);
    assert_invalid(ask_edit(shop, edit), "amount");
    edit.amount = 508;
    assert_outcome(ask_edit(shop, edit), OK);
}

static void amount_above_the_prices_is_not_worked_out_away(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 2);
    ask_edit(shop, to_amount(shop, PRICE + 1));
    assert_invalid(ask_edit(shop, to_items(shop, 2, 0)), "amount");
}

static void money_for_the_old_amount_is_refunded(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 1);
    ask_edit(shop, to_amount(shop, 80));
    assert_refunded(ask_pay(shop, "a", "old", PRICE), REFUND_AMOUNT_MISMATCH);
    assert_outcome(ask_pay(shop, "a", "new", 80), OK);
    assert_order_shows(shop, "a", "amount_paid", "80");
}

static void amount_can_fall_to_what_the_parts_have_paid_and_no_further(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 1);
    ask_part(shop, "a", "deposit", 30);
    assert_idle_edit(shop, to_amount(shop, 29), BELOW_PAID);
    assert_outcome(ask_edit(shop, to_amount(shop, 30)), OK);
    assert_order_shows(shop, "a", "history.*.cause", "placed part_payment edited payment");
    assert_order_shows(shop, "a", "amount_refundable", "30");
    assert_string_equal(read_figures(shop, "tea"), "0/0/0/1");
}

static void edit_that_makes_an_order_free_sells_its_new_items(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 1);
    struct order_edit edit = to_items(shop, 0, 1);
    add_charge(shop, &edit.charges, "coupon", -PRICE);
    assert_outcome(ask_edit(shop, edit), OK);
    assert_order_shows(shop, "a", "history.*.cause", "placed edited free");
    assert_string_equal(read_figures(shop, "tea"), "1/0/0/0");
    assert_string_equal(read_figures(shop, "cup"), "0/0/0/1");
}

/* Sales */

static void lower_quantity_serves_the_queue_in_the_same_commit(void **state)
{
    struct shop *shop = *state;

    hold_sale_tea(shop, 2, 2, 2);
    ask_order(shop, queued_order_of(shop, "first", "tea", 1));
    ask_order(shop, queued_order_of(shop, "second", "tea", 1));
    struct order_edit edit = to_items(shop, 1, 0);
    int64_t commits = shop->store->commits;
    assert_outcome(ask_edit(shop, edit), OK);
    assert_int_equal(shop->store->commits, commits + 1);
    assert_shows(shop, shop_copy(shop, &order_kind, "first"), "state", "pending");
    assert_order_shows(shop, "second", "state", "queued");
}

static void edit_keeps_its_units_from_the_queue_but_cannot_overtake_it(void **state)
{
    struct shop *shop = *state;

    hold_sale_tea(shop, 1, 2, 2);
    assert_outcome(ask_order(shop, queued_order_of(shop, "waiting", "tea", 2)), ACCEPTED);
    assert_idle_edit(shop, to_items(shop, 2, 0), ALL_HELD);
    assert_outcome(ask_edit(shop, to_items(shop, 1, 1)), OK);
    assert_order_shows(shop, "a", "items.*.sale", "sale null");
    assert_order_shows(shop, "waiting", "state", "queued");
}

static void line_without_a_sale_is_the_one_that_is_held_unless_that_is_named_too(void **state)
{
    struct shop *shop = *state;
    struct order_input cart = order_of(shop, "a", NULL, 0);

    cart.order.buyer = TEXT("ann");
    add_sale_line(shop, &cart.order.lines, "sale", "tea", 1);
    ask_stock(shop, stock_of("tea", 2));
    ask_sale(shop, "sale", "tea", 1, 1);
    ask_order(shop, cart);
    assert_outcome(ask_edit(shop, to_items(shop, 1, 0)), OK);
    assert_order_shows(shop, "a", "items.*.sale", "sale");

    struct order_edit edit = to_items(shop, 1, 0);
    add_sale_line(shop, &edit.lines, "sale", "tea", 1);
    assert_outcome(ask_edit(shop, edit), OK);
    assert_order_shows(shop, "a", "items.*.price", "100 50");
}

static void limit_counts_the_edited_quantity(void **state)
{
    struct shop *shop = *state;

    hold_sale_tea(shop, 1, 5, 2);
    assert_idle_edit(shop, to_items(shop, 3, 0), LIMIT_REACHED);
    assert_outcome(ask_edit(shop, to_items(shop, 2, 0)), OK);
    assert_outcome(ask_order(shop, sale_order_of(shop, "b", "ann", "tea", 1)), LIMIT_REACHED);
    assert_outcome(ask_edit(shop, to_items(shop, 1, 0)), OK);
    assert_outcome(ask_order(shop, sale_order_of(shop, "b", "ann", "tea", 1)), CREATED);
    assert_idle_edit(shop, to_items(shop, 2, 0), LIMIT_REACHED);
}

static void edit_takes_an_open_place_only_in_a_sale_that_it_enters(void **state)
{
    struct shop *shop = *state;
    struct sale_put put = sale_put_of(shop, "tea", 5);

    hold_tea(shop, 1, 10);
    put.limit_per_buyer = 5;
    put.max_open_per_buyer = 1;
    ask_sale_put(shop, put);
    ask_order(shop, sale_order_of(shop, "b", "ann", "tea", 1));
    struct order_edit edit = next_edit(shop);
    add_sale_line(shop, &edit.lines, "sale", "tea", 2);
    assert_idle_edit(shop, edit, LIMIT_REACHED);
    edit.id = TEXT("b");
    assert_outcome(ask_edit(shop, edit), OK);
}

static void paused_or_ended_sale_lets_units_be_kept_or_dropped_but_not_added(void **state)
{
    struct shop *shop = *state;

    hold_sale_tea(shop, 3, 5, 5);
    ask_pause(shop, "sale", true);
    assert_idle_edit(shop, to_items(shop, 4, 0), SALE_PAUSED);
    assert_outcome(ask_edit(shop, to_items(shop, 2, 0)), OK);
    assert_string_equal(read_figures(shop, "tea"), "5/2/3/0");

    ask_end(shop, "sale");
    assert_idle_edit(shop, to_items(shop, 3, 0), SALE_ENDED);
    assert_outcome(ask_edit(shop, to_items(shop, 1, 1)), OK);
    assert_string_equal(read_figures(shop, "tea"), "9/1/0/0");
    assert_order_shows(shop, "a", "amount", "150");
}

static void entering_a_sale_shortens_the_deadline_and_leaving_does_not_restore_it(void **state)
{
    struct shop *shop = *state;

    hold_tea(shop, 1, 2);
    ask_extend(shop, "a", shop->now_ms + DAY_MS);
    ask_sale(shop, "sale", "tea", 1, 1);
    struct order_edit edit = next_edit(shop);
    add_sale_line(shop, &edit.lines, "sale", "tea", 1);
    assert_outcome(ask_edit(shop, edit), OK);
    assert_string_equal(read_figures(shop, "tea"), "1/1/0/0");
    assert_true(shop_verifies(shop));

    assert_outcome(ask_edit(shop, to_items(shop, 0, 1)), OK);
    shop_pass(shop, HOLD_MS - 1);
    assert_int_equal(count_events(shop, EVENT_ORDER_EXPIRED), 0);
    shop_pass(shop, 1);
    assert_int_equal(count_events(shop, EVENT_ORDER_EXPIRED), 1);
}

static void order_without_a_buyer_cannot_enter_a_sale(void **state)
{
    struct shop *shop = *state;

    ask_stock(shop, stock_of("tea", 1));
    ask_sale(shop, "sale", "tea", 1, 1);
    ask_order(shop, order_of(shop, "a", NULL, 0));
    struct order_edit edit = next_edit(shop);
    add_sale_line(shop, &edit.lines, "sale", "tea", 1);
    assert_invalid(ask_edit(shop, edit), "buyer");
}

static void order_that_leaves_a_sale_is_no_longer_listed_or_counted_in_it(void **state)
{
    struct shop *shop = *state;
    struct listing_query query = query_of(10);

    hold_sale_tea(shop, 1, 1, 1);
    assert_outcome(ask_edit(shop, to_items(shop, 0, 1)), OK);
    assert_order_shows(shop, "a", "sale", "null");
    assert_outcome(ask_order(shop, sale_order_of(shop, "b", "ann", "tea", 1)), CREATED);
    query.buyer = TEXT("ann");
    assert_string_equal(read_ids(shop, listing_of_orders, query), "b a");
    query.sale = TEXT("sale");
    assert_string_equal(read_ids(shop, listing_of_orders, query), "b");

    ask_extend(shop, "a", shop->now_ms + 100 * DAY_MS);
    shop_run(shop);
    shop_pass(shop, DAY_MS);
    shop_pass(shop, SHOP_RETENTION_MS + SECOND_MS);
    assert_false(shop_has(shop, &sale_kind, "sale"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        VERIFIED_TEST(last_unit_is_never_let_go_while_another_item_is_added),
        VERIFIED_TEST(refused_edit_changes_nothing),
        VERIFIED_TEST(edit_needs_something_to_change_and_an_order_to_change),
        VERIFIED_TEST(only_a_pending_order_is_edited_even_if_the_sweep_is_behind),
        VERIFIED_TEST(one_of_two_edits_of_a_version_wins),
        VERIFIED_TEST(repeat_of_any_earlier_edit_changes_nothing_even_once_paid),
        VERIFIED_TEST(order_full_of_changes_still_knows_them_and_can_be_paid),
        VERIFIED_TEST(history_says_what_each_edit_changed),
        VERIFIED_TEST(kept_line_keeps_its_price_and_a_new_one_takes_todays),
        VERIFIED_TEST(amount_is_worked_out_again_only_for_items_or_charges),
        VERIFIED_TEST(amount_that_was_given_does_not_give_way_to_a_charge_alone),
        VERIFIED_TEST(amount_above_the_prices_is_not_worked_out_away),
        VERIFIED_TEST(money_for_the_old_amount_is_refunded),
        VERIFIED_TEST(amount_can_fall_to_what_the_parts_have_paid_and_no_further),
        VERIFIED_TEST(edit_that_makes_an_order_free_sells_its_new_items),
        VERIFIED_TEST(lower_quantity_serves_the_queue_in_the_same_commit),
        VERIFIED_TEST(edit_keeps_its_units_from_the_queue_but_cannot_overtake_it),
        VERIFIED_TEST(line_without_a_sale_is_the_one_that_is_held_unless_that_is_named_too),
        VERIFIED_TEST(limit_counts_the_edited_quantity),
        VERIFIED_TEST(edit_takes_an_open_place_only_in_a_sale_that_it_enters),
        VERIFIED_TEST(paused_or_ended_sale_lets_units_be_kept_or_dropped_but_not_added),
        VERIFIED_TEST(entering_a_sale_shortens_the_deadline_and_leaving_does_not_restore_it),
        VERIFIED_TEST(order_without_a_buyer_cannot_enter_a_sale),
        VERIFIED_TEST(order_that_leaves_a_sale_is_no_longer_listed_or_counted_in_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
