#include "net/sql_text.h"

#include <stdlib.h>

#include "support/check.h"

static struct text first_token(const char *sql, bool is_mysql)
{
    const char *end = sql_past_token(sql, is_mysql);

    return end ? (struct text){sql, (size_t)(end - sql)} : TEXT_ABSENT;
}

static void token_ends_where_its_database_ends_it(void **state)
{
    static const struct {
        const char *sql, *mysql, *postgres; /* NULL if it is not closed. */
    } cases[] = {
        {"'a' b", "'a'", "'a'"},
        {"'a\\' b' c", "'a\\' b'", "'a\\'"},
        {"'a\\", NULL, NULL},
        {"\"a'b\" c", "\"a'b\"", "\"a'b\""},
        {"/* ' */ a", "/* ' */", "/* ' */"},
        {"/*/ a", NULL, NULL},
        {"-- '\na", "-- '", "-- '"},
        {"--1\na", "-", "--1"},
        {"# '\na", "# '", "#"},
        {"$a$ $$ ' $a$ b", "$", "$a$ $$ ' $a$"},
        {"$$ a", "$", NULL},
        {"$1", "$", "$"},
        {"::text", "::", "::"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_text_equal(first_token(cases[i].sql, true), text_of(cases[i].mysql));
        assert_text_equal(first_token(cases[i].sql, false), text_of(cases[i].postgres));
    }
    assert_text_equal(first_token("`a\\` b", true), TEXT("`a\\`"));
}

static void blanks_take_in_comments_but_not_an_open_one(void **state)
{
    (void)state;
    assert_string_equal(sql_skip_blanks(" /* a */\n-- b\n\tc /* d */", false), "c /* d */");
    assert_string_equal(sql_skip_blanks(" /* a", false), "/* a");
    assert_true(sql_is_rest_blank(" ; /* a */ ;; # b", true));
    assert_false(sql_is_rest_blank(" ; # b", false));
    assert_false(sql_is_rest_blank("; a", true));
}

static void walk_of_any_text_moves_on_and_stays_inside(void **state)
{
    struct random random = check_random();

    (void)state;
    for (int round = 0; round < 5000; round++) {
        struct buffer bytes = check_mutate(&random, TEXT("'a\\'' $t$ $t$ /* */ `\"` -- #\n::$$\\"));
        char *sql = strndup(bytes.at, bytes.size);
        for (const char *at = sql; at != NULL && *at != '\0';) {
            const char *next = sql_past_token(at, round % 2 == 0);
            assert_true(next == NULL || (next > at && next <= sql + strlen(sql)));
            at = next;
        }
        free(sql);
        free(bytes.at);
    }
}

static void zone_is_one_that_both_databases_read_alike(void **state)
{
    static const char *const good[] = {"UTC",    "utc",           "+08:00",
                                       "-03:30", "Asia/Shanghai", "America/Port-au-Prince"};
    static const char *const bad[] = {"", "CST", "GMT+8", "Etc/GMT-8", "+8", "+0800", "/a", "a/b'"};

    (void)state;
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        assert_null(sql_check_zone(good[i]));
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_non_null(sql_check_zone(bad[i]));
    }
}

static void zone_is_spelled_for_its_database(void **state)
{
    struct arena arena = {0};

    (void)state;
    assert_string_equal(sql_zone_command("UTC", true, &arena).at, "SET time_zone = '+00:00'");
    assert_string_equal(sql_zone_command("+08:00", false, &arena).at,
                        "SET LOCAL TIME ZONE INTERVAL '+08:00' HOUR TO MINUTE");
    assert_string_equal(sql_zone_command("Asia/Tokyo", false, &arena).at,
                        "SET LOCAL TIME ZONE 'Asia/Tokyo'");
    arena_free(&arena);
}

static void table_is_a_plain_name(void **state)
{
    (void)state;
    assert_null(sql_check_table("shop.lapse_outbox2"));
    assert_non_null(sql_check_table(""));
    assert_non_null(sql_check_table("a b"));
    assert_non_null(sql_check_table("a;"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(token_ends_where_its_database_ends_it),
        cmocka_unit_test(blanks_take_in_comments_but_not_an_open_one),
        cmocka_unit_test(walk_of_any_text_moves_on_and_stays_inside),
        cmocka_unit_test(zone_is_one_that_both_databases_read_alike),
        cmocka_unit_test(zone_is_spelled_for_its_database),
        cmocka_unit_test(table_is_a_plain_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
