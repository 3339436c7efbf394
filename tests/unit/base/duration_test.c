#include "base/duration.h"

#include "support/check.h"

static void every_notation_is_understood(void **state)
{
    static const struct {
        const char *text;
        int64_t duration_ms;
    } durations[] = {
        {"0s", 0},
        {"1500ms", 1500},
        {"90s", 90000},
        {"1.5s", 1500},
        {"1h30m", 5400000},
        {"1d1h1m1s1ms", 90061001},
        {"25d", 2160000000},
        {"3653d", DURATION_MS_MAX},
        {"PT15M", 900000},
        {"P2W", 1209600000},
        {"P1DT0.5S", 86400500},
        {"0.0001s", 1},
        {"1.000000001ms", 2},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(durations); i++) {
        int64_t duration_ms = -1;
        assert_null(duration_parse(text_of(durations[i].text), &duration_ms));
        assert_int_equal(duration_ms, durations[i].duration_ms);
    }
}

static void refusal_names_its_cause(void **state)
{
    static const char *const refusals[][2] = {
        {"", "with a unit"},       {"90", "with a unit"},
        {"-1s", "with a unit"},    {"1M", "with a unit"},
        {"30m1h", "with a unit"},  {"1s1s", "with a unit"},
        {"1ms1ms", "with a unit"}, {"1.s", "with a unit"},
        {"1 s", "with a unit"},    {"P", "with a unit"},
        {"P1DT", "with a unit"},   {"P1H", "with a unit"},
        {"P1M", "months"},         {"P1Y", "years"},
        {"3653d1ms", "at most"},   {"99999999999999999999ms", "at most"},
    };
    int64_t duration_ms;

    (void)state;
    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        const char *problem = duration_parse(text_of(refusals[i][0]), &duration_ms);
        assert_true(problem != NULL && strstr(problem, refusals[i][1]) != NULL);
    }
}

static void mutated_duration_is_refused_or_in_range(void **state)
{
    struct random random = check_random();
    int64_t duration_ms;

    (void)state;
    for (int i = 0; i < 50000; i++) {
        struct buffer text =
            check_mutate(&random, i % 2 ? TEXT("365d23h1.5m999ms") : TEXT("P52W1DT2H3M4.5S"));
        if (duration_parse(buffer_text(&text), &duration_ms) == NULL) {
            assert_in_range(duration_ms, 0, DURATION_MS_MAX);
        }
        buffer_free(&text);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_notation_is_understood),
        cmocka_unit_test(refusal_names_its_cause),
        cmocka_unit_test(mutated_duration_is_refused_or_in_range),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
