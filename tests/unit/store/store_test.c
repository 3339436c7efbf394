/* The contract in store.h, against every driver that needs no server. */
#include "store/store.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "support/check.h"
#include "support/memory_store.h"

struct bench {
    struct store *store;
    char *folder; /* NULL for a store that keeps nothing on disk. */
    struct arena arena;
    struct error error;
    struct store_head head;
};

static int open_memory(void **state)
{
    struct bench *bench = *state = memory_new(sizeof *bench);

    bench->store = &memory_store_new()->store;
    return 0;
}

static int open_rocksdb(void **state)
{
    struct bench *bench = *state = memory_new(sizeof *bench);
    struct text parent = text_or(text_of(getenv("TMPDIR")), TEXT(P_tmpdir));

    bench->folder =
        mkdtemp((char *)arena_format(&bench->arena, "%s/lapse-test-XXXXXX", parent.at).at);
    bench->store = bench->folder ? store_open(bench->folder, &bench->error) : NULL;
    return bench->store == NULL;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static int close_bench(void **state)
{
    struct bench *bench = *state;

    bench->store->driver->close(bench->store);
    int status = bench->folder ? nftw(bench->folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS) : 0;
    arena_free(&bench->arena);
    free(bench);
    return status;
}

static void begin(struct bench *bench, const char *space)
{
    assert_true(bench->store->driver->begin(bench->store, text_of(space), &bench->arena,
                                            &bench->head, &bench->error));
}

static void end(struct bench *bench)
{
    bench->store->driver->end(bench->store);
}

static void commit(struct bench *bench, const char *space, struct row *rows, size_t count)
{
    begin(bench, space);
    struct store_head head = {bench->head.token - 1, TEXT("head")};
    assert_true(bench->store->driver->commit(bench->store, bench->head.token, head, rows, count,
                                             &bench->error));
    end(bench);
}

static struct text get(struct bench *bench, struct text key)
{
    struct row row = {.key = key};

    assert_true(bench->store->driver->get(bench->store, &row, &(size_t){1}, 1, &bench->error));
    return row.value;
}

static struct store_scan scan(struct bench *bench, struct store_range range)
{
    struct store_scan found = {0};

    assert_true(bench->store->driver->scan(bench->store, &range, &found, &bench->error));
    return found;
}

static void commit_replaces_the_head_and_outlasts_a_restart(void **state)
{
    struct bench *bench = *state;

    commit(bench, "a",
           (struct row[]){{TEXT("full"), TEXT("\0\xFF")},
                          {TEXT("empty"), TEXT("")},
                          {TEXT("gone"), TEXT("1")}},
           3);
    commit(bench, "a", (struct row[]){{TEXT("gone"), TEXT_ABSENT}, {TEXT("never"), TEXT_ABSENT}},
           2);
    if (bench->folder != NULL) {
        assert_null(store_open(bench->folder, &bench->error));
        assert_non_null(strstr(bench->error.message, "in use"));
        bench->store->driver->close(bench->store);
        bench->store = store_open(bench->folder, &bench->error);
    }
    begin(bench, "a");
    assert_int_equal(bench->head.token, UINT64_MAX - 1);
    assert_text_equal(bench->head.value, TEXT("head"));
    assert_text_equal(get(bench, TEXT("full")), TEXT("\0\xFF"));
    assert_text_equal(get(bench, TEXT("empty")), TEXT(""));
    assert_text_equal(get(bench, TEXT("gone")), TEXT_ABSENT);
    end(bench);
}

static void namespaces_share_nothing(void **state)
{
    struct bench *bench = *state;

    commit(bench, "ab", &(struct row){TEXT("c"), TEXT("1")}, 1);
    begin(bench, "a");
    assert_int_equal(bench->head.token, 0);
    assert_text_equal(bench->head.value, TEXT_ABSENT);
    assert_text_equal(get(bench, TEXT("c")), TEXT_ABSENT);
    assert_text_equal(get(bench, TEXT("bc")), TEXT_ABSENT);
    assert_int_equal(
        scan(bench, (struct store_range){TEXT("\0"), TEXT("\xFF"), false, 9, 9}).rows.count, 0);
    end(bench);
}

static void get_of_many_stops_at_its_budget_but_answers_some(void **state)
{
    struct bench *bench = *state;
    struct row rows[200];
    size_t count = COUNT_OF(rows);

    for (size_t i = 0; i < count; i++) {
        rows[i].key = rows[i].value = arena_format(&bench->arena, "%zu", i);
    }
    commit(bench, "a", rows, count);
    begin(bench, "a");
    for (size_t bytes_max = 0; bytes_max <= MIB; bytes_max += MIB) {
        for (count = 0; count < COUNT_OF(rows); count++) {
            rows[count] = (struct row){.key = arena_format(&bench->arena, "%zu", count)};
        }
        assert_true(
            bench->store->driver->get(bench->store, rows, &count, bytes_max, &bench->error));
        assert_in_range(count, bytes_max > 0 ? COUNT_OF(rows) : 1, COUNT_OF(rows));
        for (size_t i = 0; i < count; i++) {
            assert_text_equal(rows[i].value, rows[i].key);
        }
    }
    end(bench);
}

/* In the store's order. A collation, a signed byte or a C string would get them wrong. */
static const struct text keys[] = {
    TEXT_INIT("\0"),   TEXT_INIT("\0\0"), TEXT_INIT(" "),        TEXT_INIT("9223372036854775807"),
    TEXT_INIT("A"),    TEXT_INIT("a"),    TEXT_INIT("a\0"),      TEXT_INIT("a\0b"),
    TEXT_INIT("a "),   TEXT_INIT("a/b"),  TEXT_INIT("{a}"),      TEXT_INIT("\x80"),
    TEXT_INIT("订单"), TEXT_INIT("\xFF"), TEXT_INIT("\xFF\xFF"),
};

static void compare_scan(struct bench *bench, struct random *random, const struct text *values)
{
    size_t low = random_next(random) % (COUNT_OF(keys) - 1);
    size_t high = low + 1 + random_next(random) % (COUNT_OF(keys) - 1 - low), count = 0, bytes = 0;
    struct store_range range = {.from = keys[low], .to = keys[high]};

    range.reverse = random_next(random) % 2;
    range.rows_max = 1 + random_next(random) % 8;
    range.bytes_max = 1 + random_next(random) % 20;
    struct store_scan found = scan(bench, range);

    while (low < high && count < range.rows_max && bytes < range.bytes_max) {
        size_t i = range.reverse ? --high : low++;
        if (values[i].at != NULL && count++ < found.rows.count) {
            assert_text_equal(found.rows.at[count - 1].key, keys[i]);
            assert_text_equal(found.rows.at[count - 1].value, values[i]);
        }
        bytes += values[i].size;
    }
    assert_int_equal(found.rows.count, count);
    assert_int_equal(found.cut_short, count == range.rows_max || bytes >= range.bytes_max);
}

static void scans_agree_with_a_sorted_array(void **state)
{
    struct bench *bench = *state;
    struct random random = check_random();
    struct text values[COUNT_OF(keys)] = {0};

    for (int round = 0; round < 50; round++) {
        struct row rows[COUNT_OF(keys)];
        size_t count = 0;
        for (size_t i = random_next(&random) % 3; i < COUNT_OF(keys);
             i += 1 + random_next(&random) % 3) {
            values[i] =
                random_next(&random) % 3 ? arena_format(&bench->arena, "v%d", round) : TEXT_ABSENT;
            rows[count++] = (struct row){keys[i], values[i]};
        }
        commit(bench, "a", rows, count);
        begin(bench, "a");
        for (int i = 0; i < 40; i++) {
            compare_scan(bench, &random, values);
        }
        end(bench);
    }
}

int main(void)
{
    static const struct {
        const char *name;
        CMFixtureFunction open;
    } drivers[] = {{"memory", open_memory}, {"rocksdb", open_rocksdb}};
    int failures = 0;

    for (size_t i = 0; i < COUNT_OF(drivers); i++) {
        CMFixtureFunction open = drivers[i].open;
        const struct CMUnitTest tests[] = {
            cmocka_unit_test_setup_teardown(commit_replaces_the_head_and_outlasts_a_restart, open,
                                            close_bench),
            cmocka_unit_test_setup_teardown(namespaces_share_nothing, open, close_bench),
            cmocka_unit_test_setup_teardown(get_of_many_stops_at_its_budget_but_answers_some, open,
                                            close_bench),
            cmocka_unit_test_setup_teardown(scans_agree_with_a_sorted_array, open, close_bench),
        };
        print_message("The %s store\n", drivers[i].name);
        failures += cmocka_run_group_tests_name(drivers[i].name, tests, NULL, NULL);
    }
    return failures;
}
