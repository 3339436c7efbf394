/* An index in which a record has several places: here, an order has one for each charge. */
#include "support/request.h"

static void by_charge(const struct record *record, struct placing *placing)
{
    const struct order *order = (const struct order *)record;

    for (size_t i = 0; i < order->charges.count; i++) {
        const struct charge *charge = &order->charges.at[i];
        index_put(placing, (struct index_place){charge->name, charge->amount, (int64_t)i,
                                                .label = order->buyer});
    }
}

static const struct index charges = {INDEX('Z', "charges", &order_kind), .place = by_charge,
                                     .rank_bytes = 2};
static const struct kind charged_kind = {'o', "order", &order_shape, .indexes = INDEXES(&charges)};

static struct text id_at(struct shop *shop, int64_t position, int64_t rank, struct text owner_id)
{
    struct index_place place = {TEXT("fee"), position, rank, .index = &charges};

    return index_entry_id(&place, owner_id, &shop->arena);
}

/* What updating the index writes for the saved record: "+" or "-" and a rank, for each entry. */
static const char *entries_moved(struct shop *shop, struct txn *txn)
{
    size_t first = txn->changed.count;
    const char *moved = "";

    index_update(txn);
    for (size_t i = first; i < txn->changed.count; i++) {
        struct record *entry = txn->changed.at[i];
        moved = arena_format(&shop->arena, "%s%c%d", moved, entry->exists ? '+' : '-',
                             (int)index_entry_place((const struct index_entry *)entry).rank)
                    .at;
    }
    return moved;
}

/* As if it had been loaded, with three equal fees. */
static struct order *loaded_order(struct shop *shop, struct txn *txn)
{
    struct order *order = txn_record(txn, &charged_kind, TEXT("a"));

    order->record.loaded = order->record.exists = true;
    for (int i = 0; i < 3; i++) {
        add_charge(shop, &order->charges, "fee", 8);
    }
    index_note_places(txn, &order->record);
    return order;
}

static void entries_sort_by_position_then_rank_then_id(void **state)
{
    struct shop *shop = *state;
    const struct text ids[] = {
        index_bound(&shop->arena, TEXT("fee"), 7),
        id_at(shop, 7, 0, TEXT("z")),
        id_at(shop, 7, 255, TEXT("a")),
        id_at(shop, 7, 255, TEXT("b")),
        id_at(shop, 7, 256, TEXT("a")),
        index_bound(&shop->arena, TEXT("fee"), 8),
        id_at(shop, 256, 0, TEXT("a")),
    };

    for (size_t i = 1; i < COUNT_OF(ids); i++) {
        assert_true(text_compare(ids[i - 1], ids[i]) < 0);
    }
}

static void entry_gives_back_its_place_though_that_has_nul_bytes(void **state)
{
    struct shop *shop = *state;
    struct index_entry *entry =
        record_new(&shop->arena, &charges.entries, id_at(shop, 65536, 256, TEXT("a\0b")));
    struct index_place place = index_entry_place(entry);

    assert_text_equal(place.group, TEXT("fee"));
    assert_int_equal(place.position, 65536);
    assert_int_equal(place.rank, 256);
    assert_text_equal(index_owner_id(entry), TEXT("a\0b"));
}

static void only_the_places_that_change_are_written(void **state)
{
    struct shop *shop = *state;
    struct batch batch;

    shop_begin(shop, &batch);
    struct order *order = loaded_order(shop, &batch.txn);
    txn_save(&batch.txn, &order->record);
    assert_string_equal(entries_moved(shop, &batch.txn), "");

    order->charges.at[1].amount++;
    add_charge(shop, &order->charges, "fee", 8);
    txn_save(&batch.txn, &order->record);
    assert_string_equal(entries_moved(shop, &batch.txn), "-1+1+3");
    batch_end(&batch);
}

static void new_label_rewrites_each_entry_under_its_key(void **state)
{
    struct shop *shop = *state;
    struct batch batch;

    shop_begin(shop, &batch);
    struct order *order = loaded_order(shop, &batch.txn);
    order->buyer = TEXT("ann");
    txn_save(&batch.txn, &order->record);
    assert_string_equal(entries_moved(shop, &batch.txn), "+0+1+2");
    batch_end(&batch);
}

static void deleted_record_loses_every_entry(void **state)
{
    struct shop *shop = *state;
    struct batch batch;

    shop_begin(shop, &batch);
    txn_delete(&batch.txn, &loaded_order(shop, &batch.txn)->record);
    assert_string_equal(entries_moved(shop, &batch.txn), "-0-1-2");
    batch_end(&batch);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(entries_sort_by_position_then_rank_then_id),
        SHOP_TEST(entry_gives_back_its_place_though_that_has_nul_bytes),
        SHOP_TEST(only_the_places_that_change_are_written),
        SHOP_TEST(new_label_rewrites_each_entry_under_its_key),
        SHOP_TEST(deleted_record_loses_every_entry),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
