#include "source/watch/schedule.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/memory.h"
#include "support/check.h"

#define SHARDS   3
#define TIMES    20
#define IDS      4
#define TAKE_MAX 10

/* The same schedule, as a set. */
struct model {
    bool has[SHARDS][TIMES][IDS];
    size_t count;
};

static struct row_key key_of(size_t shard, int64_t at_ms, int id)
{
    struct row_key key = {at_ms, .shard = shard};

    snprintf(key.id, sizeof key.id, "%d", id);
    return key;
}

/* Among the shard's rows, or NEVER. */
static int64_t earliest_ms(const struct model *model, size_t shard)
{
    for (int64_t at_ms = 0; at_ms < TIMES; at_ms++) {
        if (memchr(model->has[shard][at_ms], true, IDS) != NULL) {
            return at_ms;
        }
    }
    return NEVER;
}

static int64_t next_ms(const struct model *model)
{
    return MIN(earliest_ms(model, 0), MIN(earliest_ms(model, 1), earliest_ms(model, 2)));
}

static void set(struct model *model, const struct row_key *key, bool has)
{
    bool *place = &model->has[key->shard][key->at_ms][key->id[0] - '0'];

    model->count = model->count + has - *place;
    *place = has;
}

static void add_some(struct schedule *schedule, struct model *model, struct random *random)
{
    struct row_key keys[8];
    size_t shard = (size_t)random_between(random, 0, SHARDS - 1);
    size_t count = (size_t)random_between(random, 0, COUNT_OF(keys));

    for (size_t i = 0; i < count; i++) {
        int64_t at_ms = random_between(random, 0, TIMES - 1);
        keys[i] = key_of(shard, at_ms, (int)random_between(random, 0, IDS - 1));
        set(model, &keys[i], true);
    }
    schedule_add(schedule, keys, count);
}

static void take_some(struct schedule *schedule, struct model *model, int64_t at_ms)
{
    struct row_key keys[TAKE_MAX];
    size_t count = schedule_take(schedule, at_ms, keys, TAKE_MAX);
    bool has_had_turn[SHARDS] = {0};

    for (size_t i = 0; i < count; i++) {
        if (i == 0 || keys[i].shard != keys[i - 1].shard) {
            assert_false(has_had_turn[keys[i].shard]);
            assert_int_equal(keys[i].at_ms, next_ms(model));
            has_had_turn[keys[i].shard] = true;
        }
        assert_true(keys[i].at_ms <= at_ms);
        assert_int_equal(keys[i].at_ms, earliest_ms(model, keys[i].shard));
        set(model, &keys[i], false);
    }
    assert_true(count == TAKE_MAX || next_ms(model) > at_ms);
}

static void drop_some(struct schedule *schedule, struct model *model, int64_t last_ms)
{
    schedule_drop(schedule, last_ms);
    for (int i = 0; i < SHARDS * IDS * (last_ms + 1); i++) {
        struct row_key key = key_of((size_t)i % SHARDS, i / (SHARDS * IDS), i / SHARDS % IDS);
        set(model, &key, false);
    }
}

static void behaves_as_a_set_that_gives_the_most_overdue_first(void **state)
{
    struct random random = check_random();
    struct model model = {0};
    struct schedule schedule;

    (void)state;
    schedule_open(&schedule, SHARDS);
    for (int round = 0; round < 5000; round++) {
        add_some(&schedule, &model, &random);
        (round % 10 == 0 ? drop_some : take_some)(&schedule, &model,
                                                  random_between(&random, 0, TIMES - 1));
        assert_int_equal(schedule.count, model.count);
        assert_int_equal(schedule_next_ms(&schedule), next_ms(&model));
    }
    schedule_close(&schedule);
}

static void shard_that_has_to_wait_delays_no_other(void **state)
{
    struct row_key failing = key_of(0, 1, 1), other = key_of(1, 5, 1), taken[2];
    struct schedule schedule;

    (void)state;
    schedule_open(&schedule, 2);
    schedule_add(&schedule, &failing, 1);
    schedule_add(&schedule, &other, 1);
    schedule.shards[0].not_before_ms = 10;
    assert_int_equal(schedule_take(&schedule, 9, taken, 2), 1);
    assert_int_equal(taken[0].shard, 1);
    assert_int_equal(schedule_next_ms(&schedule), 10);
    assert_int_equal(schedule_take(&schedule, 10, taken, 2), 1);
    schedule_close(&schedule);
}

static void full_schedule_keeps_the_earlier_rows(void **state)
{
    struct row_key *keys = memory_new((SCHEDULE_ROWS_MAX + 1) * sizeof *keys);
    struct schedule schedule;

    (void)state;
    schedule_open(&schedule, 1);
    for (int i = 0; i <= SCHEDULE_ROWS_MAX; i++) {
        keys[i] = key_of(0, i, 1);
    }
    schedule_add(&schedule, keys + 1, SCHEDULE_ROWS_MAX);
    schedule_add(&schedule, keys, 1);
    assert_int_equal(schedule_take(&schedule, SCHEDULE_ROWS_MAX, keys, SCHEDULE_ROWS_MAX + 1),
                     SCHEDULE_ROWS_MAX);
    assert_int_equal(keys[0].at_ms, 0);
    assert_int_equal(keys[SCHEDULE_ROWS_MAX - 1].at_ms, SCHEDULE_ROWS_MAX - 1);
    schedule_close(&schedule);
    free(keys);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(behaves_as_a_set_that_gives_the_most_overdue_first),
        cmocka_unit_test(shard_that_has_to_wait_delays_no_other),
        cmocka_unit_test(full_schedule_keeps_the_earlier_rows),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
