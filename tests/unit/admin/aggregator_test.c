#include "admin/aggregator.h"

#include "base/arena.h"
#include "support/check.h"

#define NAMES 5000

static void read_aggregate(void *context, const struct aggregate *aggregate)
{
    int *readings = context;
    int64_t number = 0;

    assert_true(text_to_integer(aggregate->name, &number));
    readings[number]++;
    assert_int_equal(aggregate->sides[SIDE_STORED].count, 2);
    assert_int_equal(aggregate->sides[SIDE_STORED].sum, -2 * number - 3);
    assert_int_equal(aggregate->sides[SIDE_STORED].max, -number - 1);
    assert_int_equal(aggregate->sides[SIDE_DERIVED].sum, number);
}

static void aggregates_are_whole_after_spilling_several_levels_deep(void **state)
{
    struct aggregator *aggregator = aggregator_new(8);
    struct arena arena = {0};
    struct error error;
    int readings[NAMES] = {0};

    (void)state;
    for (int round = 0; round < 3; round++) {
        for (int number = 0; number < NAMES; number++) {
            aggregator_add(aggregator, arena_format(&arena, "%d", number),
                           round == 0 ? SIDE_DERIVED : SIDE_STORED,
                           round == 0 ? number : -number - round);
        }
    }
    assert_true(aggregator_finish(aggregator, read_aggregate, readings, &error));
    for (int number = 0; number < NAMES; number++) {
        assert_int_equal(readings[number], 1);
    }
    aggregator_free(aggregator);
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(aggregates_are_whole_after_spilling_several_levels_deep),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
