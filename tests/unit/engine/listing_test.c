#include "support/request.h"

static void rare_match_is_reached_through_short_pages(void **state)
{
    struct shop *shop = *state;
    struct listing_query query = query_of(10);
    size_t found = 0, pages = 0;

    for (int i = 0; i < 5000; i++) {
        ask_order(shop, order_of(shop, shop_id(shop, "o", i), NULL, 0));
    }
    assert_outcome(ask_cancel(shop, "o0"), OK);
    query.state = ORDER_CANCELLED;
    do {
        struct request *page = ask_list(shop, listing_of_orders, query);
        assert_outcome(page, OK);
        found += page->listing.records.count;
        query.after = page->listing.next;
        pages++;
    } while (query.after.at != NULL && pages < 100);
    assert_int_equal(found, 1);
    assert_in_range(pages, 2, 10);
}

static void overdue_order_is_never_listed_as_pending(void **state)
{
    struct shop *shop = *state;
    struct listing_query query = query_of(10);

    assert_outcome(ask_order(shop, order_of(shop, "overdue", NULL, 0)), CREATED);
    shop->sweep_held = true;
    shop_advance(shop, HOLD_MS);
    ask_order(shop, order_of(shop, "uncommitted", NULL, 0));
    query.state = ORDER_PENDING;
    struct request *page = ask_list(shop, listing_of_orders, query);
    assert_outcome(page, OK);
    assert_int_equal(page->listing.records.count, 1);
    assert_text_equal(page->listing.records.at[0]->id, TEXT("uncommitted"));
}

static void refunded_transaction_finds_its_order(void **state)
{
    struct shop *shop = *state;
    struct listing_query query = query_of(10);

    ask_order(shop, order_of(shop, "a", NULL, 0));
    ask_cancel(shop, "a");
    assert_outcome(ask_pay(shop, "a", "t", PRICE), REFUND_DUE);
    query.transaction_id = TEXT("t");
    struct request *page = ask_list(shop, listing_of_orders, query);
    assert_outcome(page, OK);
    assert_int_equal(page->listing.records.count, 1);
    assert_text_equal(page->listing.records.at[0]->id, TEXT("a"));
}

static void sales_that_overlap_a_period_come_earliest_first(void **state)
{
    struct shop *shop = *state;
    struct listing_query query = query_of(10);

    ask_stock(shop, stock_of("tea", 10));
    for (int hour = 4; hour >= 1; hour--) {
        struct sale_put put = sale_put_of(shop, "tea", 1);
        put.id = text_of(shop_id(shop, "s", 10 - hour));
        put.starts_at_ms += hour * HOUR_MS;
        put.ends_at_ms = put.starts_at_ms + HOUR_MS;
        ask_sale_put(shop, put);
    }
    query.from_ms = shop->now_ms + 2 * HOUR_MS;
    query.to_ms = shop->now_ms + 4 * HOUR_MS;
    struct request *page = ask_list(shop, listing_of_sales, query);
    assert_outcome(page, OK);
    assert_int_equal(page->listing.records.count, 2);
    assert_text_equal(page->listing.records.at[0]->id, TEXT("s8"));
    assert_text_equal(page->listing.records.at[1]->id, TEXT("s7"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(rare_match_is_reached_through_short_pages),
        SHOP_TEST(overdue_order_is_never_listed_as_pending),
        SHOP_TEST(refunded_transaction_finds_its_order),
        SHOP_TEST(sales_that_overlap_a_period_come_earliest_first),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
