#include "base/shards.h"

#include <stdlib.h>

#include "support/check.h"

/* Compare the names, joined by spaces, or else the start of the error. */
static void assert_parsed(const char *list, const char *expected)
{
    struct arena arena = {0};
    struct buffer out = {0};
    struct error error;
    text_vector shards;

    if (shards_parse(list, &shards, &arena, &error)) {
        for (size_t i = 0; i < shards.count; i++) {
            buffer_format(&out, "%s%.*s", i > 0 ? " " : "", TEXT_ARGS(shards.at[i]));
        }
    } else {
        buffer_format(&out, "%.*s", (int)strlen(expected), error.message);
    }
    assert_text_equal(buffer_text(&out), text_of(expected));
    buffer_free(&out);
    arena_free(&arena);
}

static void ranges_keep_the_width_of_their_first(void **state)
{
    (void)state;
    assert_parsed("8..11", "8 9 10 11");
    assert_parsed("08..11", "08 09 10 11");
    assert_parsed("000..1", "000 001");
    assert_parsed("5..5", "5");
    assert_parsed(" east ,0 .. 1,West_2", "east 0 1 West_2");
    assert_parsed("9223372036854775806..9223372036854775807",
                  "9223372036854775806 9223372036854775807");
}

static void bad_list_is_refused_with_its_cause(void **state)
{
    static const char *const malformed[] = {
        "",    "a,",   "a b", "a-b",   "a'",      "0..",
        "..3", "a..c", "0.3", "-1..1", "0..1..2", "abcdefghijklmnopqrstuvwxy",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(malformed); i++) {
        assert_parsed(malformed[i], "must be a range");
    }
    assert_parsed("3..2", "has a range that ends before");
    assert_parsed("0..3, 2", "has 2 twice");
    assert_parsed("0..1024", "can have at most 1024");
    assert_parsed("0..9223372036854775807", "can have at most 1024");
}

static void no_list_is_one_shard_without_a_name(void **state)
{
    struct arena arena = {0};
    text_vector shards;

    (void)state;
    assert_true(shards_parse(NULL, &shards, &arena, &(struct error){""}));
    assert_int_equal(shards.count, 1);
    assert_text_equal(shards.at[0], TEXT_ABSENT);
    arena_free(&arena);
}

static void no_name_has_a_character_that_sql_gives_a_meaning(void **state)
{
    struct random random = check_random();
    int accepted = 0;

    (void)state;
    for (int round = 0; round < 5000; round++) {
        struct arena arena = {0};
        struct buffer list = check_mutate(&random, TEXT("00..15, east, west_2"));
        text_vector shards;
        bool is_valid = shards_parse(arena_format(&arena, "%.*s", TEXT_ARGS(buffer_text(&list))).at,
                                     &shards, &arena, &(struct error){""});
        for (size_t i = 0; is_valid && i < shards.count; i++) {
            assert_int_equal(
                strspn(arena_copy(&arena, shards.at[i]).at,
                       "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"),
                shards.at[i].size);
        }
        accepted += is_valid;
        free(list.at);
        arena_free(&arena);
    }
    assert_true(accepted > 0);
}

static void each_mention_is_replaced(void **state)
{
    struct arena arena = {0};

    (void)state;
    assert_string_equal(shards_expand("{shard}.t_{shard}{{shard} {Shard}", TEXT("07"), &arena),
                        "07.t_07{07 {Shard}");
    arena_free(&arena);
}

static void url_has_it_only_in_its_database(void **state)
{
    struct url url = {.hosts = "db", .path = "/shop_{shard}"};
    const char **const others[] = {&url.user, &url.password, &url.hosts, &url.query};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        assert_true(shards_fit_url(&url, &(struct error){""}));
        *others[i] = "a{shard}";
        assert_false(shards_fit_url(&url, &(struct error){""}));
        *others[i] = "a";
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_keep_the_width_of_their_first),
        cmocka_unit_test(bad_list_is_refused_with_its_cause),
        cmocka_unit_test(no_list_is_one_shard_without_a_name),
        cmocka_unit_test(no_name_has_a_character_that_sql_gives_a_meaning),
        cmocka_unit_test(each_mention_is_replaced),
        cmocka_unit_test(url_has_it_only_in_its_database),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
