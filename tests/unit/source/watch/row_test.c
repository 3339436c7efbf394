#include "source/watch/row.h"

#include <stdlib.h>

#include "base/field.h"
#include "base/json_reader.h"
#include "support/check.h"

static void id_keeps_its_digits_and_bytes_become_hexadecimal(void **state)
{
    char id[ID_BYTES_MAX + 1];

    (void)state;
    assert_null(row_read_id(TEXT("18446744073709551615"), COLUMN_NUMBER, id));
    assert_string_equal(id, "18446744073709551615");
    assert_null(row_read_id(TEXT("\0\xff'"), COLUMN_BYTES, id));
    assert_string_equal(id, "00ff27");
}

static void id_that_cannot_name_a_task_is_refused(void **state)
{
    char id[ID_BYTES_MAX + 1], cell[2 * ID_BYTES_MAX];

    (void)state;
    memset(cell, 'a', sizeof cell);
    assert_null(row_read_id((struct text){cell, ID_BYTES_MAX}, COLUMN_TEXT, id));
    assert_non_null(row_read_id((struct text){cell, ID_BYTES_MAX + 1}, COLUMN_TEXT, id));
    assert_null(row_read_id((struct text){cell, ID_BYTES_MAX / 2}, COLUMN_BYTES, id));
    assert_non_null(row_read_id((struct text){cell, ID_BYTES_MAX / 2 + 1}, COLUMN_BYTES, id));
    assert_non_null(row_read_id((struct text){cell, sizeof cell}, COLUMN_BYTES, id));
    assert_non_null(row_read_id(TEXT_ABSENT, COLUMN_BYTES, id));
    assert_non_null(row_read_id(TEXT("a\0b"), COLUMN_TEXT, id));
    assert_non_null(row_read_id(TEXT("\xff"), COLUMN_TEXT, id));
}

static int64_t at_of(const char *cell, enum column_type type)
{
    int64_t at_ms = 0;

    assert_null(row_read_at(text_of(cell), type, &at_ms));
    return at_ms;
}

static void unix_time_is_seconds_or_milliseconds_and_is_rounded_up(void **state)
{
    (void)state;
    assert_int_equal(at_of("1790000000", COLUMN_NUMBER), 1790000000000);
    assert_int_equal(at_of("1790000000.25", COLUMN_NUMBER), 1790000000250);
    assert_int_equal(at_of("1790000000.0004", COLUMN_NUMBER), 1790000000001);
    assert_int_equal(at_of("1790000000123", COLUMN_NUMBER), 1790000000123);
    assert_int_equal(at_of("1790000000123.001", COLUMN_INSTANT), 1790000000124);
    assert_non_null(row_read_at(TEXT("20261111"), COLUMN_NUMBER, &(int64_t){0}));
}

static void empty_or_endless_time_is_never_due(void **state)
{
    static const char *const cells[] = {NULL, "0", "-1", "NaN", "9223372036854775807"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        assert_int_equal(at_of(cells[i], COLUMN_NUMBER), ABSENT);
    }
    assert_int_equal(at_of("Infinity", COLUMN_INSTANT), ABSENT);
    assert_int_equal(at_of("-Infinity", COLUMN_INSTANT), ABSENT);
}

static void payload_has_each_cell_with_its_type(void **state)
{
    static const struct query_column columns[] = {
        {TEXT_INIT("id"), COLUMN_NUMBER}, {TEXT_INIT("a\""), COLUMN_TEXT},
        {TEXT_INIT("b"), COLUMN_BOOLEAN}, {TEXT_INIT("c"), COLUMN_JSON},
        {TEXT_INIT("d"), COLUMN_BYTES},   {TEXT_INIT("e"), COLUMN_NUMBER},
        {TEXT_INIT("f"), COLUMN_BOOLEAN},
    };
    const struct text cells[] = {TEXT("9223372036854775807"),
                                 TEXT("7"),
                                 TEXT("f"),
                                 TEXT("[1]"),
                                 TEXT("\0\xff"),
                                 TEXT("007"),
                                 TEXT_ABSENT};
    struct buffer out = {0};

    (void)state;
    assert_null(row_write_payload(columns, cells, COUNT_OF(cells), &out));
    assert_text_equal(buffer_text(&out),
                      TEXT("{\"id\":9223372036854775807,\"a\\\"\":\"7\",\"b\":false,\"c\":[1],"
                           "\"d\":\"00ff\",\"e\":\"007\",\"f\":null}"));
    buffer_free(&out);
}

static void payload_may_be_exactly_as_large_as_data(void **state)
{
    static const struct query_column column = {TEXT_INIT("a"), COLUMN_TEXT};
    static char cell[DATA_BYTES_MAX];
    size_t fitting = DATA_BYTES_MAX - strlen("{\"a\":\"\"}");

    (void)state;
    memset(cell, 'x', sizeof cell);
    for (size_t size = fitting; size <= DATA_BYTES_MAX; size++) {
        struct buffer out = {0};
        const char *advice = row_write_payload(&column, &(struct text){cell, size}, 1, &out);
        assert_int_equal(advice == NULL, size == fitting);
        buffer_free(&out);
    }
}

static void payload_is_json_whatever_the_cell_holds(void **state)
{
    struct random random = check_random();

    (void)state;
    for (int round = 0; round < 5000; round++) {
        struct query_column column = {TEXT("a"), (enum column_type)(round % (COLUMN_INSTANT + 1))};
        struct buffer cell =
            check_mutate(&random, round % 2 ? TEXT("-1.5e3") : TEXT("[\"\\n茶\"]"));
        struct text text = {cell.at, cell.size};
        struct buffer out = {0};
        assert_null(row_write_payload(&column, &text, 1, &out));
        assert_non_null(json_or_absent(buffer_text(&out)).at);
        buffer_free(&out);
        free(cell.at);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(id_keeps_its_digits_and_bytes_become_hexadecimal),
        cmocka_unit_test(id_that_cannot_name_a_task_is_refused),
        cmocka_unit_test(unix_time_is_seconds_or_milliseconds_and_is_rounded_up),
        cmocka_unit_test(empty_or_endless_time_is_never_due),
        cmocka_unit_test(payload_has_each_cell_with_its_type),
        cmocka_unit_test(payload_may_be_exactly_as_large_as_data),
        cmocka_unit_test(payload_is_json_whatever_the_cell_holds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
