#include "admin/migration.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "admin/walk.h"
#include "base/clock.h"
#include "base/random.h"
#include "core/node.h"
#include "engine/format.h"

/* Each commit is made under a shared store's lease. */
#define COMMIT_ROWS_MAX  4096
#define COMMIT_BYTES_MAX (2 * MIB)

#define PROGRESS_GAP_US 1000000

struct tally {
    int64_t rows, bytes;
    XXH128_hash_t digest; /* Each row's hash is seeded by the digest of those before it. */
};

struct move {
    struct text space;
    struct store_head head; /* The source's. */
    uint64_t target_token;  /* What we last saw or wrote there. */
    bool finished;          /* By an earlier run. */
    struct tally copied;
};

struct migration {
    struct store *from, *to;
    FILE *progress;
    struct random random;
    struct arena arena;
    VECTOR_OF(struct move) moves;
};

/* One reading of a namespace. */
struct pass {
    struct walker walker;
    struct migration *migration;
    struct move *move;
    const char *verb;
    uint64_t token; /* That the head must have. */
    struct tally tally;
    int64_t told_at_us;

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

/* Visits */

/* Read a namespace's head, and its first rows. */
static bool look(struct store *store, struct text space, size_t rows_max, struct arena *arena,
                 struct store_head *head, struct store_scan *scan, struct error *error)
{
    struct store_range all = {WALK_FIRST_KEY, WALK_END_KEY, false, rows_max, COMMIT_BYTES_MAX};
    bool read = store->driver->begin(store, space, arena, head, error) &&
                store->driver->scan(store, &all, scan, error);

    store->driver->end(store);
    return read;
}

static bool write_target(struct migration *migration, struct move *move, struct store_head head,
                         struct row *rows, size_t count, struct error *error)
{
    struct store *to = migration->to;
    struct arena arena = {0};
    struct store_head before = {0};
    struct row none;
    bool written = to->driver->begin(to, move->space, &arena, &before, error) &&
                   (before.token == move->target_token || fail_as_changed("target", error)) &&
                   to->driver->commit(to, before.token, head, rows ? rows : &none, count, error);

    to->driver->end(to);
    arena_free(&arena);
    move->target_token = head.token;
    return written;
}

static bool write_unfinished(struct migration *migration, struct move *move, struct row *rows,
                             size_t count, struct error *error)
{
    struct store_head head = {random_next(&migration->random) | 1, FORMAT_HEAD_UNFINISHED};

    return write_target(migration, move, head, rows, count, error);
}

/* Passes */

static struct pass *pass_of(struct walker *walker)
{
    return OWNER_OF(walker, struct pass, walker);
}

static void tell(struct pass *pass, const char *ending)
{
    fprintf(pass->migration->progress, "%.*s: %s %" PRId64 " records, %.1f MiB%s\n",
            TEXT_ARGS(pass->move->space), pass->verb, pass->tally.rows,
            (double)pass->tally.bytes / (double)MIB, ending);
    fflush(pass->migration->progress);
    pass->told_at_us = clock_steady_us();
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
    digest(&pass->tally.digest, row.key);
    digest(&pass->tally.digest, row.value);
    pass->tally.rows++;
    pass->tally.bytes += (int64_t)(row.key.size + row.value.size);
    if (clock_steady_us() - pass->told_at_us >= PROGRESS_GAP_US) {
        tell(pass, " so far");
    }
    return true;
}

static bool flush(struct pass *pass, struct error *error)
{
    bool written =
        write_unfinished(pass->migration, pass->move, pass->rows.at, pass->rows.count, error);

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
    pass->told_at_us = clock_steady_us();
    bool done = walk_space(store, pass->move->space, &pass->walker, error) &&
                (pass->rows.count == 0 || flush(pass, error));
    arena_free(&pass->arena);
    if (done) {
        tell(pass, "");
    }
    return done;
}

/* The stages, each for one namespace */

static bool read_source(struct migration *migration, struct move *move, struct error *error)
{
    struct store_scan scan;

    return (look(migration->from, move->space, 1, &migration->arena, &move->head, &scan, error) &&
            format_read_head(move->head.value, &(struct head){0}, error)) ||
           error_set(error, "namespace %.*s: %s", TEXT_ARGS(move->space), error->message);
}

/* A server that was merely started has left a head and a record of itself. */
static bool is_unused(const struct store_scan *scan)
{
    for (size_t i = 0; i < scan->rows.count; i++) {
        if (kind_of_key(scan->rows.at[i].key) != &node_kind) {
            return false;
        }
    }
    return !scan->cut_short;
}

static bool check_target(struct migration *migration, struct move *move, struct error *error)
{
    struct store_head head = {0};
    struct store_scan scan = {0};

    if (!look(migration->to, move->space, COMMIT_ROWS_MAX, &migration->arena, &head, &scan,
              error)) {
        return false;
    }
    move->target_token = head.token;
    move->finished = head.token == move->head.token;
    return move->finished || is_unused(&scan) || text_equal(head.value, FORMAT_HEAD_UNFINISHED) ||
           error_set(error,
                     "the target has records in namespace %.*s already, and a migration replaces "
                     "nothing: choose another folder, database or prefix",
                     TEXT_ARGS(move->space));
}

static bool mark(struct migration *migration, struct move *move, struct error *error)
{
    return move->finished || write_unfinished(migration, move, NULL, 0, error);
}

/* Of what an earlier run left, since the source may have moved on. */
static bool clear(struct migration *migration, struct move *move, struct error *error)
{
    bool cleared = true;

    for (bool more = !move->finished; more && cleared;) {
        struct arena arena = {0};
        struct store_scan scan = {0};
        cleared = look(migration->to, move->space, COMMIT_ROWS_MAX, &arena, &(struct store_head){0},
                       &scan, error);
        for (size_t i = 0; i < scan.rows.count; i++) {
            scan.rows.at[i].value = TEXT_ABSENT;
        }
        more = scan.rows.count > 0;
        cleared = cleared && (!more || write_unfinished(migration, move, scan.rows.at,
                                                        scan.rows.count, error));
        arena_free(&arena);
    }
    return cleared;
}

static bool copy(struct migration *migration, struct move *move, struct error *error)
{
    struct pass pass = {{check_head, move->finished ? count_row : copy_row},
                        migration,
                        move,
                        move->finished ? "had copied" : "copied",
                        .token = move->head.token};
    bool copied = run_pass(&pass, migration->from, error);

    move->copied = pass.tally;
    return copied;
}

static bool compare(struct migration *migration, struct move *move, struct error *error)
{
    struct pass pass = {
        {check_head, count_row}, migration, move, "read back", .token = move->target_token};

    return run_pass(&pass, migration->to, error) &&
           (XXH128_isEqual(pass.tally.digest, move->copied.digest) ||
            error_set(error, "the target does not hold what the source has in namespace %.*s",
                      TEXT_ARGS(move->space)));
}

static bool check_source(struct migration *migration, struct move *move, struct error *error)
{
    uint64_t token = move->head.token;

    return read_source(migration, move, error) &&
           (move->head.token == token || fail_as_changed("source", error));
}

static bool finish(struct migration *migration, struct move *move, struct error *error)
{
    return move->finished || write_target(migration, move, move->head, NULL, 0, error);
}

bool migration_run(struct store *from, struct store *to, const text_vector *spaces, FILE *progress,
                   struct error *error)
{
    /* Every namespace is through one stage before any begins the next. */
    static bool (*const stages[])(struct migration *, struct move *, struct error *) = {
        read_source, check_target, mark, clear, copy, compare, check_source, finish,
    };
    struct migration migration = {from, to, progress, .random = random_new()};
    bool sound = true;

    for (size_t i = 0; i < spaces->count; i++) {
        *ARENA_PUSH(&migration.arena, migration.moves) = (struct move){.space = spaces->at[i]};
    }
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++) {
        for (size_t i = 0; i < migration.moves.count && sound; i++) {
            sound = stages[stage](&migration, &migration.moves.at[i], error);
        }
    }
    arena_free(&migration.arena);
    return sound;
}
