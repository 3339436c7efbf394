#include "base/timestamp.h"

#include <stdio.h>
#include <time.h>

#include "base/clock.h"
#include "support/check.h"

static int64_t parsed(const char *text)
{
    int64_t time_ms = -1;

    assert_null(timestamp_parse(text_of(text), &time_ms));
    return time_ms;
}

static void writing_agrees_with_the_c_library(void **state)
{
    struct random random = check_random();
    char storage[64], expected[64];

    (void)state;
    for (int i = 0; i < 50000; i++) {
        int64_t time_ms = random_between(&random, 0, TIMESTAMP_MS_MAX);
        struct tm parts;
        gmtime_r(&(time_t){time_ms / 1000}, &parts);
        size_t size = strftime(expected, sizeof expected, "%FT%T", &parts);
        snprintf(expected + size, sizeof expected - size, ".%03dZ", (int)(time_ms % 1000));

        struct buffer out = buffer_over(storage, sizeof storage);
        timestamp_write(&out, time_ms);
        assert_text_equal(buffer_text(&out), text_of(expected));
        assert_int_equal(parsed(expected), time_ms);
    }
}

static void parsing_agrees_with_the_c_library_in_any_zone(void **state)
{
    struct random random = check_random();
    char text[64];

    (void)state;
    for (int i = 0; i < 50000; i++) {
        int day = (int)random_between(&random, 1, 31);
        struct tm parts = {
            .tm_year = (int)random_between(&random, 1971, 9998) - 1900,
            .tm_mon = (int)random_between(&random, 0, 11),
            .tm_mday = day,
            .tm_hour = (int)random_between(&random, 0, 23),
            .tm_min = (int)random_between(&random, 0, 59),
            .tm_sec = (int)random_between(&random, 0, 59),
            .tm_gmtoff = random_between(&random, -1439, 1439) * 60,
        };
        strftime(text, sizeof text, "%FT%T%z", &parts);
        int64_t offset_s = parts.tm_gmtoff, expected_ms = (timegm(&parts) - offset_s) * SECOND_MS;

        if (parts.tm_mday == day) {
            assert_int_equal(parsed(text), expected_ms);
        } else {
            assert_non_null(timestamp_parse(text_of(text), &expected_ms));
        }
    }
}

static void one_instant_has_many_spellings(void **state)
{
    static const char *const spellings[] = {
        "2026-11-10T16:00:00Z",      "2026-11-11T00:00:00+08:00",   "2026-11-11T00:00:00 08:00",
        "2026-11-10T12:30:00-03:30", "2026-11-10 16:00:00.000000z", "2026-11-10T15:59:60Z",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        assert_int_equal(parsed(spellings[i]), INT64_C(1794326400000));
    }
}

static void part_of_a_millisecond_rounds_up(void **state)
{
    (void)state;
    assert_int_equal(parsed("1970-01-01T00:00:00.5Z"), 500);
    assert_int_equal(parsed("1970-01-01T00:00:00.001000000Z"), 1);
    assert_int_equal(parsed("1970-01-01T00:00:00.001000001Z"), 2);
    assert_int_equal(parsed("1970-01-01T00:00:00.9999Z"), 1000);
}

static void refusal_names_its_cause(void **state)
{
    static const char *const refusals[][2] = {
        {"", "RFC 3339"},
        {"1794326400", "RFC 3339"},
        {"2026-11-11", "RFC 3339"},
        {"2026-11-11T00:00:00.Z", "RFC 3339"},
        {"2026-11-11T00:00:00", "needs a time zone"},
        {"2026-11-11T00:00:00+24:00", "end with a time zone"},
        {"2026-11-11T00:00:00Zx", "end with a time zone"},
        {"2100-02-29T00:00:00Z", "does not exist"},
        {"2026-13-01T00:00:00Z", "does not exist"},
        {"2026-01-00T00:00:00Z", "does not exist"},
        {"2026-11-11T24:00:00Z", "does not exist"},
        {"1970-01-01T00:00:00+00:01", "1970 to 9999"},
        {"9999-12-31T23:59:59.9991Z", "1970 to 9999"},
    };
    int64_t time_ms;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        const char *problem = timestamp_parse(text_of(refusals[i][0]), &time_ms);
        assert_true(problem != NULL && strstr(problem, refusals[i][1]) != NULL);
    }
}

static void mutated_time_is_refused_or_in_range(void **state)
{
    struct random random = check_random();
    int64_t time_ms;

    (void)state;
    for (int i = 0; i < 50000; i++) {
        struct buffer text = check_mutate(&random, TEXT("2000-02-29T23:59:59.125+08:00"));
        if (timestamp_parse(buffer_text(&text), &time_ms) == NULL) {
            assert_in_range(time_ms, 0, TIMESTAMP_MS_MAX);
        }
        buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(writing_agrees_with_the_c_library),
        cmocka_unit_test(parsing_agrees_with_the_c_library_in_any_zone),
        cmocka_unit_test(one_instant_has_many_spellings),
        cmocka_unit_test(part_of_a_millisecond_rounds_up),
        cmocka_unit_test(refusal_names_its_cause),
        cmocka_unit_test(mutated_time_is_refused_or_in_range),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
