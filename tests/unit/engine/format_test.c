#include "engine/format.h"

#include "support/request.h"

/* Make records of every kind that the rules of stock, orders, sales and tasks store. */
static void fill(struct shop *shop)
{
    struct order_input waiting = sale_order_of(shop, "b", "bob", "tea", 1);
    struct refund_request refund = {.order_id = TEXT("c"), .id = TEXT("r"), .amount = 1};

    waiting.queue = true;
    add_line(shop, &refund.restock, "tea", 1);
    ask_stock(shop, stock_of("tea", 5));
    ask_adjust(shop, "tea", "loss", -1);
    ask_sale_put(shop, sale_put_of(shop, "tea", 1));
    ask_order(shop, sale_order_of(shop, "a", "ann", "tea", 1));
    ask_order(shop, waiting);
    ask_order(shop, order_of(shop, "c", "tea", 1));
    ask_pay(shop, "c", "t1", ABSENT);
    ask_pay(shop, "c", "t2", ABSENT);
    ask_task(shop, task_of("a", HOUR_MS));
    assert_outcome(ask_refund(shop, refund), OK);
}

/* Whether `value` is a record of this kind. If so, it is written again. */
static bool reads_as(const struct kind *kind, struct text value, struct buffer *rewritten)
{
    struct arena arena = {0};
    struct record *record = record_new(&arena, kind, TEXT("id"));
    struct error error;

    bool read = format_read(value, record, &arena, &error);
    rewritten->size = 0;
    if (read) {
        format_write(rewritten, record);
    } else {
        assert_non_null(strstr(error.message, "damaged"));
    }
    arena_free(&arena);
    return read;
}

static void check_value(struct random *random, const struct kind *kind, struct text value)
{
    struct buffer once = {0}, twice = {0};

    assert_true(reads_as(kind, value, &once));
    assert_text_equal(buffer_text(&once), value);
    for (size_t size = 0; size < value.size; size++) {
        assert_false(reads_as(kind, (struct text){value.at, size}, &once));
    }
    for (int i = 0; i < 2000; i++) {
        struct buffer mutant = check_mutate(random, value);
        if (reads_as(kind, buffer_text(&mutant), &once)) {
            assert_true(reads_as(kind, buffer_text(&once), &twice));
            assert_text_equal(buffer_text(&twice), buffer_text(&once));
        }
        buffer_free(&mutant);
    }
    buffer_free(&twice);
    buffer_free(&once);
}

static void stored_value_reads_back_and_a_damaged_one_is_harmless(void **state)
{
    struct shop *shop = *state;
    struct random random = check_random();

    fill(shop);
    for (size_t i = 1; i < shop->store->rows; i++) {
        struct row row = *shop->store->sorted[i];
        text_split(&row.key, '\0'); /* The namespace. */
        check_value(&random, kind_of_key(row.key), row.value);
    }
    assert_true(shop->store->rows > 20);
}

static void damaged_snapshot_is_harmless(void **state)
{
    struct shop *shop = *state;
    struct random random = check_random();

    fill(shop);
    struct request *read = ask_events(shop, 0, 100);
    assert_outcome(read, OK);
    assert_true(read->page.events.count > 5);
    for (size_t i = 0; i < read->page.events.count; i++) {
        struct buffer bytes = {0};
        struct arena arena = {0};
        format_write_snapshot(&bytes, read->page.events.at[i].subject);
        for (size_t size = 0; size <= bytes.size; size++) {
            assert_int_equal(format_read_snapshot((struct text){bytes.at, size}, &arena) != NULL,
                             size == bytes.size);
        }
        for (int left = 2000; left > 0; left--) {
            struct buffer mutant = check_mutate(&random, buffer_text(&bytes));
            const struct record *record = format_read_snapshot(buffer_text(&mutant), &arena);
            assert_true(record == NULL || record->kind->event_shape != NULL);
            buffer_free(&mutant);
        }
        arena_free(&arena);
        buffer_free(&bytes);
    }
}

static void head_reads_back_only_when_whole(void **state)
{
    struct shop *shop = *state;
    struct buffer bytes = {0};
    struct error error;

    fill(shop);
    struct head written = shop_head(shop), read;
    format_write_head(&bytes, &written);
    for (size_t size = 0; size <= bytes.size; size++) {
        assert_int_equal(format_read_head((struct text){bytes.at, size}, &read, &error),
                         size == bytes.size);
    }
    assert_memory_equal(&read, &shop->space.report.head, sizeof read);
    buffer_free(&bytes);
}

static void newer_format_is_refused_with_advice(void **state)
{
    struct shop *shop = *state;
    struct head head = shop_head(shop);
    struct buffer bytes = {0};
    struct error error;

    format_write_head(&bytes, &head);
    bytes.at[0] = 2 * (FORMAT_VERSION + 1); /* As a zigzag varint. */
    assert_false(format_read_head(buffer_text(&bytes), &head, &error));
    assert_non_null(strstr(error.message, "run the newer lapse"));
    buffer_free(&bytes);
}

/* Visit a stored struct and all those inside it. With `adding`, give each a tag that no table has.
 * Returns how many have that tag. */
static int marks_in(const struct shape *shape, char *object, bool adding)
{
    static const struct text mark = TEXT_INIT("\xFC\x7F\x02"); /* Tag 4095 is 1. */
    struct text *unknown = (struct text *)(void *)(object + shape->unknown_offset);

    *unknown = adding ? mark : *unknown;
    int count =
        unknown->at != NULL && memmem(unknown->at, unknown->size, mark.at, mark.size) != NULL;
    for (const struct field *field = shape->fields; field < shape->fields + shape->count; field++) {
        if (field->tag != 0 && field->type == FIELD_OBJECT) {
            count += marks_in(field->shape, object + field->offset, adding);
        } else if (field->tag != 0 && field->type == FIELD_OBJECTS) {
            field_vector vector = field_elements(field, object);
            for (size_t i = 0; i < vector.count; i++) {
                count += marks_in(field->shape, vector.at + i * field->shape->size, adding);
            }
        }
    }
    return count;
}

static int marks_in_store(struct shop *shop, bool adding)
{
    static const struct kind *const marked[] = {&order_kind,        &stock_kind,  &sale_kind,
                                                &sale_details_kind, &refund_kind, &task_kind,
                                                &transaction_kind};
    struct store_range all = {TEXT(""), TEXT_ABSENT, false, 1000, SIZE_MAX};
    struct batch batch;

    shop_begin(shop, &batch);
    int count = marks_in(&head_shape, (char *)&batch.head, adding);
    for (size_t k = 0; k < COUNT_OF(marked); k++) {
        record_vector records = batch_scan(&batch, marked[k], all).records;
        for (size_t i = 0; i < records.count; i++) {
            count += marks_in(marked[k]->shape, (char *)records.at[i], adding);
            txn_save(&batch.txn, records.at[i]);
        }
    }
    assert_true(!adding || batch_commit(&batch));
    batch_end(&batch);
    return count;
}

static void stream_keeps_the_tags_of_a_newer_release_when_it_succeeds(void **state)
{
    struct stream stream = {.id = 7, .failures = 2, .failing = true, .unknown = TEXT("tags")};

    (void)state;
    stream_succeed(&(struct subscription){.streams = {&stream, 1, 1}}, 7);
    assert_false(stream.failing);
    assert_text_equal(stream.unknown, TEXT("tags"));
}

static void rules_keep_the_tags_of_a_newer_release(void **state)
{
    struct shop *shop = *state;
    struct sale_put larger = sale_put_of(shop, "tea", 2);

    fill(shop);
    int marks = marks_in_store(shop, true);
    assert_true(marks > 25);
    larger.fingerprint++;
    assert_outcome(ask_pay(shop, "a", "t3", ABSENT), OK);
    assert_outcome(ask_stock(shop, stock_of("tea", 9)), OK);
    assert_outcome(ask_sale_put(shop, larger), OK);
    assert_outcome(ask_retry(shop, TEXT("r")), OK);
    assert_outcome(ask_order(shop, order_of(shop, "d", "tea", 1)), CREATED);
    shop_pass(shop, DAY_MS);
    assert_int_equal(read_task(shop, "a")->state, TASK_FIRED);
    assert_int_equal(marks_in_store(shop, false), marks);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SHOP_TEST(stored_value_reads_back_and_a_damaged_one_is_harmless),
        SHOP_TEST(damaged_snapshot_is_harmless),
        cmocka_unit_test(stream_keeps_the_tags_of_a_newer_release_when_it_succeeds),
        SHOP_TEST(rules_keep_the_tags_of_a_newer_release),
        SHOP_TEST(head_reads_back_only_when_whole),
        SHOP_TEST(newer_format_is_refused_with_advice),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
