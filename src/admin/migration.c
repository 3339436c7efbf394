#include "admin/migration.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "admin/walk.h"
#include "base/clock.h"
#include "base/random.h"
#include "core/node.h"
#include "engine/format.h"

/* Each commit must finish within a shared store's lease. */
#define COMMIT_ROWS_MAX  4096
#define COMMIT_BYTES_MAX (2 * MIB)

#define PROGRESS_GAP_US 1000000

struct summary {
    int64_t rows, bytes;
    XXH128_hash_t digest; /* Each row's hash is seeded by the digest of those before it. */
};

struct space_copy {
    struct text space;
    struct store_head head; /* The source's. */
    uint64_t target_token;  /* What we last saw or wrote there. */
    bool finished;          /* By an earlier run. */
    struct summary copied;
};

struct migration {
    struct store *from, *to;
    FILE *progress;
    struct random random;
    struct arena arena;
    VECTOR_OF(struct space_copy) copies;
};

/* One walk over a namespace, in the source or the target. */
struct pass {
    struct walker walker;
    struct migration *migration;
    struct space_copy *part;
    const char *action;
    uint64_t token; /* That the head must have. */
    struct summary summary;
    int64_t printed_at_us;

    struct arena arena;
    VECTOR_OF(struct row) rows; /* Not committed yet. */
};

static bool fail_as_changed(const char *which, struct error *error)
{
    return error_set(error,
                     "the %s changed meanwhile: stop the servers that use it, and run this "
                     "again",
                     which);
}

/* Single reads and commits */

/* Read a namespace's head, and its first rows. */
static bool read_first_rows(struct store *store, struct text space, size_t rows_max,
                            struct arena *arena, struct store_head *head, struct store_scan *scan,
                            struct error *error)
{
    struct store_range all = {WALK_FIRST_KEY, WALK_END_KEY, false, rows_max, COMMIT_BYTES_MAX};
    bool read = store->driver->begin(store, space, arena, head, error) &&
                store->driver->scan(store, &all, scan, error);

    store->driver->end(store);
    return read;
}

static bool write_target(struct migration *migration, struct space_copy *part,
                         struct store_head head, struct row *rows, size_t count,
                         struct error *error)
{
    struct store *to = migration->to;
    struct arena arena = {0};
    struct store_head before = {0};
    struct row none;
    bool written = to->driver->begin(to, part->space, &arena, &before, error) &&
                   (before.token == part->target_token || fail_as_changed("target", error)) &&
                   to->driver->commit(to, before.token, head, rows ? rows : &none, count, error);

    to->driver->end(to);
    arena_free(&arena);
    part->target_token = head.token;
    return written;
}

static bool write_unfinished(struct migration *migration, struct space_copy *part, struct row *rows,
                             size_t count, struct error *error)
{
    struct store_head head = {random_next(&migration->random) | 1, FORMAT_HEAD_UNFINISHED};

    return write_target(migration, part, head, rows, count, error);
}

/* Passes */

static struct pass *pass_of(struct walker *walker)
{
    return OWNER_OF(walker, struct pass, walker);
}

static void print_progress(struct pass *pass, const char *ending)
{
    fprintf(pass->migration->progress, "%.*s: %s %" PRId64 " records, %.1f MiB%s\n",
            TEXT_ARGS(pass->part->space), pass->action, pass->summary.rows,
            (double)pass->summary.bytes / (double)MIB, ending);
    fflush(pass->migration->progress);
    pass->printed_at_us = clock_steady_us();
}

static bool check_head(struct walker *walker, struct text space, struct store_head head,
                       struct error *error)
{
    (void)space;
    return head.token == pass_of(walker)->token || fail_as_changed("store", error);
}

static void digest(XXH128_hash_t *sum, struct text bytes)
{
    *sum = XXH3_128bits_withSeed(bytes.at, bytes.size, sum->low64 ^ sum->high64);
}

static bool count_row(struct walker *walker, struct row row, struct error *error)
{
    struct pass *pass = pass_of(walker);

    (void)error;
    digest(&pass->summary.digest, row.key);
    digest(&pass->summary.digest, row.value);
    pass->summary.rows++;
    pass->summary.bytes += (int64_t)(row.key.size + row.value.size);
    if (clock_steady_us() - pass->printed_at_us >= PROGRESS_GAP_US) {
        print_progress(pass, " so far");
    }
    return true;
}

static bool flush(struct pass *pass, struct error *error)
{
    bool written =
        write_unfinished(pass->migration, pass->part, pass->rows.at, pass->rows.count, error);

    arena_free(&pass->arena);
    memset(&pass->rows, 0, sizeof pass->rows);
    return written;
}

static bool copy_row(struct walker *walker, struct row row, struct error *error)
{
    struct pass *pass = pass_of(walker);
    struct row copy = {arena_copy(&pass->arena, row.key), arena_copy(&pass->arena, row.value)};

    *ARENA_PUSH(&pass->arena, pass->rows) = copy;
    bool full = pass->rows.count == COMMIT_ROWS_MAX || pass->arena.used_bytes >= COMMIT_BYTES_MAX;
    return count_row(walker, row, error) && (!full || flush(pass, error));
}

static bool run_pass(struct pass *pass, struct store *store, struct error *error)
{
    pass->printed_at_us = clock_steady_us();
    bool done = walk_space(store, pass->part->space, &pass->walker, error) &&
                (pass->rows.count == 0 || flush(pass, error));
    arena_free(&pass->arena);
    if (done) {
        print_progress(pass, "");
    }
    return done;
}

/* The stages, each for one namespace */

static bool read_source(struct migration *migration, struct space_copy *part, struct error *error)
{
    struct store_scan scan;

    return (read_first_rows(migration->from, part->space, 1, &migration->arena, &part->head, &scan,
                            error) &&
            format_read_head(part->head.value, &(struct head){0}, error)) ||
           error_set(error, "namespace %.*s: %s", TEXT_ARGS(part->space), error->message);
}

/* A server that was started and never used has left only a head and its node record. */
static bool is_unused(const struct store_scan *scan)
{
    for (size_t i = 0; i < scan->rows.count; i++) {
        if (kind_of_key(scan->rows.at[i].key) != &node_kind) {
            return false;
        }
    }
    return !scan->cut_short;
}

static bool check_target(struct migration *migration, struct space_copy *part, struct error *error)
{
    struct store_head head = {0};
    struct store_scan scan = {0};

    if (!read_first_rows(migration->to, part->space, COMMIT_ROWS_MAX, &migration->arena, &head,
                         &scan, error)) {
        return false;
    }
    part->target_token = head.token;
    part->finished = head.token == part->head.token;
    return part->finished || is_unused(&scan) || text_equal(head.value, FORMAT_HEAD_UNFINISHED) ||
           error_set(error,
                     "the target has records in namespace %.*s already, and a migration replaces "
                     "nothing: choose another folder, database or prefix",
                     TEXT_ARGS(part->space));
}

static bool mark_unfinished(struct migration *migration, struct space_copy *part,
                            struct error *error)
{
    return part->finished || write_unfinished(migration, part, NULL, 0, error);
}

/* Delete what an interrupted run left, since the source may have changed since. */
static bool clear_target(struct migration *migration, struct space_copy *part, struct error *error)
{
    bool cleared = true;

    for (bool more = !part->finished; more && cleared;) {
        struct arena arena = {0};
        struct store_scan scan = {0};
        cleared = read_first_rows(migration->to, part->space, COMMIT_ROWS_MAX, &arena,
                                  &(struct store_head){0}, &scan, error);
        for (size_t i = 0; i < scan.rows.count; i++) {
            scan.rows.at[i].value = TEXT_ABSENT;
        }
        more = scan.rows.count > 0;
        cleared = cleared && (!more || write_unfinished(migration, part, scan.rows.at,
                                                        scan.rows.count, error));
        arena_free(&arena);
    }
    return cleared;
}

static bool copy(struct migration *migration, struct space_copy *part, struct error *error)
{
    struct pass pass = {{check_head, part->finished ? count_row : copy_row},
                        migration,
                        part,
                        part->finished ? "had copied" : "copied",
                        .token = part->head.token};
    bool copied = run_pass(&pass, migration->from, error);

    part->copied = pass.summary;
    return copied;
}

static bool compare(struct migration *migration, struct space_copy *part, struct error *error)
{
    struct pass pass = {
        {check_head, count_row}, migration, part, "read back", .token = part->target_token};

    return run_pass(&pass, migration->to, error) &&
           (XXH128_isEqual(pass.summary.digest, part->copied.digest) ||
            error_set(error, "the target does not hold what the source has in namespace %.*s",
                      TEXT_ARGS(part->space)));
}

static bool check_source(struct migration *migration, struct space_copy *part, struct error *error)
{
    uint64_t token = part->head.token;

    return read_source(migration, part, error) &&
           (part->head.token == token || fail_as_changed("source", error));
}

static bool finish(struct migration *migration, struct space_copy *part, struct error *error)
{
    return part->finished || write_target(migration, part, part->head, NULL, 0, error);
}

bool migration_run(struct store *from, struct store *to, const text_vector *spaces, FILE *progress,
                   struct error *error)
{
    /* Every namespace finishes one stage before any begins the next. */
    static bool (*const stages[])(struct migration *, struct space_copy *, struct error *) = {
        read_source, check_target, mark_unfinished, clear_target,
        copy,        compare,      check_source,    finish,
    };
    struct migration migration = {from, to, progress, .random = random_new()};
    bool succeeded = true;

    for (size_t i = 0; i < spaces->count; i++) {
        *ARENA_PUSH(&migration.arena, migration.copies) =
            (struct space_copy){.space = spaces->at[i]};
    }
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++) {
        for (size_t i = 0; i < migration.copies.count && succeeded; i++) {
            succeeded = stages[stage](&migration, &migration.copies.at[i], error);
        }
    }
    arena_free(&migration.arena);
    return succeeded;
}
