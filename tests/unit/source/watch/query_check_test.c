#include "source/watch/query_check.h"

#include <stdlib.h>

#include "base/macros.h"
#include "support/check.h"

/* `expected` is the start of the advice, or NULL for none. */
static void assert_advice(const char *sql, bool is_mysql, const char *expected)
{
    struct text query = text_of(sql), advice = text_of(watch_query_check(&query, is_mysql));

    if (expected == NULL ? advice.at != NULL : !text_take(&advice, text_of(expected))) {
        fail_msg("%s: %s", sql, advice.at ? advice.at : "is accepted");
    }
}

static void assert_both(const char *sql, const char *expected)
{
    assert_advice(sql, true, expected);
    assert_advice(sql, false, expected);
}

static void query_is_one_select(void **state)
{
    (void)state;
    assert_both("/* unpaid */ select id, at FROM t", NULL);
    assert_both("WITH u AS (SELECT 1) SELECT * FROM u", NULL);
    assert_both("(SELECT 1) UNION ALL (SELECT 2)", NULL);
    assert_both("", "must be a SELECT");
    assert_both("SELECTED", "must be a SELECT");
    assert_both("DELETE FROM t", "must be a SELECT");
    assert_both("SELECT 1; SELECT 2", "has a second statement");
}

static void limit_is_refused_where_it_would_hide_rows(void **state)
{
    (void)state;
    assert_both("SELECT * FROM t limit 9", "has a LIMIT");
    assert_both("SELECT * FROM t FETCH FIRST 9 ROWS ONLY", "has a LIMIT");
    assert_both("SELECT * FROM (SELECT * FROM t LIMIT 9) u", "has a LIMIT");
    assert_both("WITH u AS (SELECT * FROM t LIMIT 9) SELECT * FROM u", "has a LIMIT");
    assert_both("SELECT 1 UNION ALL (SELECT * FROM t LIMIT 9)", "has a LIMIT");
    assert_advice("SELECT * FROM t OFFSET 9", false, "has a LIMIT");
}

static void limit_elsewhere_is_allowed(void **state)
{
    (void)state;
    assert_both("SELECT id, (SELECT at FROM u LIMIT 1) AS at FROM t", NULL);
    assert_both("SELECT * FROM t WHERE EXISTS (SELECT 1 FROM (SELECT 1 LIMIT 1) u)", NULL);
    assert_both("SELECT t.limit, 1 AS limit, credit_limit, 'LIMIT' FROM t /* LIMIT 1 */", NULL);
    assert_advice("SELECT offset FROM t", true, NULL);
}

static void locks_and_parameters_are_refused(void **state)
{
    (void)state;
    assert_both("SELECT * FROM t FOR UPDATE", "would lock");
    assert_both("SELECT * FROM t WHERE a IN (SELECT a FROM u FOR /* */ SHARE)", "would lock");
    assert_advice("SELECT * FROM t LOCK IN SHARE MODE", true, "would lock");
    assert_advice("SELECT * FROM t WHERE a < ?", true, "takes no parameters");
    assert_advice("SELECT * FROM t WHERE a < :now", true, "takes no parameters");
    assert_advice("SELECT * FROM t WHERE a < $1", false, "takes no parameters");
    assert_advice("SELECT a::text FROM t WHERE tags ? 'x' AND b = '$1'", false, NULL);
}

static void query_cannot_reach_out_of_its_parentheses(void **state)
{
    (void)state;
    assert_both("SELECT 1) a, (SELECT 2", "has a ')' that closes nothing");
    assert_both("SELECT (1", "has a '(' that is not closed");
    assert_both("SELECT 'a", "has a quotation or a comment");
    assert_both("SELECT 1 /* a", "has a quotation or a comment");
}

static void end_loses_what_would_break_the_wrapping(void **state)
{
    struct text query = TEXT("SELECT ';' FROM t -- all\n ; -- done");

    (void)state;
    assert_null(watch_query_check(&query, true));
    assert_text_equal(query, TEXT("SELECT ';' FROM t"));
}

static void accepted_query_stays_accepted_when_it_is_wrapped(void **state)
{
    struct random random = check_random();
    int accepted = 0;

    (void)state;
    for (int round = 0; round < 5000; round++) {
        struct buffer bytes = check_mutate(&random, TEXT("SELECT 'a', (`b`) /* c */ FROM t; -- d"));
        struct buffer wrapped = {0};
        char *sql = strndup(bytes.at, bytes.size);
        struct text query = text_of(sql);
        if (watch_query_check(&query, round % 2 == 0) == NULL) {
            buffer_format(&wrapped, "SELECT * FROM (%.*s) w%c", TEXT_ARGS(query), '\0');
            assert_advice(wrapped.at, round % 2 == 0, NULL);
            accepted++;
        }
        buffer_free(&wrapped);
        free(sql);
        free(bytes.at);
    }
    assert_true(accepted > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(query_is_one_select),
        cmocka_unit_test(limit_is_refused_where_it_would_hide_rows),
        cmocka_unit_test(limit_elsewhere_is_allowed),
        cmocka_unit_test(locks_and_parameters_are_refused),
        cmocka_unit_test(query_cannot_reach_out_of_its_parentheses),
        cmocka_unit_test(end_loses_what_would_break_the_wrapping),
        cmocka_unit_test(accepted_query_stays_accepted_when_it_is_wrapped),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
