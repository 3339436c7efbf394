#include "base/text.h"

#include "support/check.h"

static void order_is_by_unsigned_bytes_then_by_size(void **state)
{
    static const struct text sorted[] = {
        TEXT_INIT(""),    TEXT_INIT("\0"), TEXT_INIT("a"),
        TEXT_INIT("a\0"), TEXT_INIT("b"),  TEXT_INIT("\xFF"),
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(sorted); i++) {
        for (size_t j = 0; j < COUNT_OF(sorted); j++) {
            assert_int_equal(text_compare(sorted[i], sorted[j]) < 0, i < j);
            assert_int_equal(text_equal(sorted[i], sorted[j]), i == j);
        }
    }
}

static void splitting_keeps_empty_parts(void **state)
{
    struct text rest = TEXT("a,,b,");

    (void)state;
    assert_text_equal(text_split(&rest, ','), TEXT("a"));
    assert_text_equal(text_split(&rest, ','), TEXT(""));
    assert_text_equal(text_split(&rest, ','), TEXT("b"));
    assert_text_equal(text_split(&rest, ','), TEXT(""));
    assert_null(rest.at);
}

static void trimming_and_taking_touch_only_the_ends(void **state)
{
    struct text text = text_trim(TEXT(" \tBearer a b\r\n"));

    (void)state;
    assert_false(text_take(&text, TEXT("Bearer a b c")));
    assert_true(text_take(&text, TEXT("Bearer ")));
    assert_text_equal(text, TEXT("a b"));
    assert_true(text_equal_caseless(text, TEXT("A B")));
    assert_text_equal(text_trim(TEXT("  ")), TEXT(""));
}

static void integer_is_whole_and_fits(void **state)
{
    static const char *const refused[] = {"", "-", "+1", " 1", "1.0", "1e3", "9223372036854775808"};
    int64_t number;

    (void)state;
    assert_true(text_to_integer(TEXT("9223372036854775807"), &number));
    assert_int_equal(number, INT64_MAX);
    assert_true(text_to_integer(TEXT("-042"), &number));
    assert_int_equal(number, -42);
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(text_to_integer(text_of(refused[i]), &number));
    }
}

static void utf8_excludes_overlong_forms_and_surrogates(void **state)
{
    static const char *const refused[] = {
        "\x80",         "\xC1\xBF",         "\xE0\x9F\xBF", "\xF0\x8F\xBF\xBF", "\xED\xA0\x80",
        "\xED\xBF\xBF", "\xF4\x90\x80\x80", "\xE5\xBA",     "\xE5\xBA!",        "\xFF",
    };

    (void)state;
    assert_true(text_is_utf8(TEXT("\xC2\x80\xE0\xA0\x80\xED\x9F\xBF\xEE\x80\x80\xF4\x8F\xBF\xBF")));
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(text_is_utf8(text_of(refused[i])));
    }
}

static void hash_is_the_published_xxh3(void **state)
{
    (void)state;
    assert_int_equal(text_hash(TEXT(""), 0), UINT64_C(0x2D06800538D394C2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(order_is_by_unsigned_bytes_then_by_size),
        cmocka_unit_test(splitting_keeps_empty_parts),
        cmocka_unit_test(trimming_and_taking_touch_only_the_ends),
        cmocka_unit_test(integer_is_whole_and_fits),
        cmocka_unit_test(utf8_excludes_overlong_forms_and_surrogates),
        cmocka_unit_test(hash_is_the_published_xxh3),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
