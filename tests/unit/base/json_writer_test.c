#include "base/json_writer.h"

#include "base/json_reader.h"
#include "support/check.h"

static void commas_and_nulls_come_by_themselves(void **state)
{
    struct buffer out = {0};

    (void)state;
    json_open(&out, '{');
    json_open(json_key(&out, "absent"), '[');
    json_string(&out, TEXT_ABSENT);
    json_count(&out, -1);
    json_time(&out, -1);
    json_close(&out, ']');
    json_string(json_key(&out, "text"), TEXT("[:"));
    json_integer(json_key(&out, "least"), INT64_MIN);
    json_boolean(json_key(&out, "flag"), false);
    json_time(json_key(&out, "at"), 1);
    json_close(&out, '}');
    assert_text_equal(buffer_text(&out), TEXT("{\"absent\":[null,null,null],\"text\":\"[:\","
                                              "\"least\":-9223372036854775808,\"flag\":false,"
                                              "\"at\":\"1970-01-01T00:00:00.001Z\"}"));
    buffer_free(&out);
}

static void any_bytes_make_a_valid_string_and_utf8_is_kept(void **state)
{
    struct random random = check_random();
    struct text value;
    struct json_fault fault;

    (void)state;
    for (int i = 0; i < 20000; i++) {
        struct buffer text = check_mutate(&random, TEXT("a\"\\/\0\n\x7F é 库存 😀")), out = {0};
        struct arena arena = {0};
        json_string(&out, buffer_text(&text));
        assert_true(json_check(buffer_text(&out), &value, &fault));
        assert_int_equal(text_equal(json_unquote(value, &arena), buffer_text(&text)),
                         text_is_utf8(buffer_text(&text)));
        arena_free(&arena);
        buffer_free(&out);
        buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(commas_and_nulls_come_by_themselves),
        cmocka_unit_test(any_bytes_make_a_valid_string_and_utf8_is_kept),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
