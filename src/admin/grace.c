#include "admin/grace.h"

#include <inttypes.h>

#include "admin/walk.h"
#include "base/clock.h"
#include "base/random.h"
#include "core/order/restore.h"
#include "engine/batch.h"

struct order_count {
    struct walker walker;
    int64_t now_ms;
    bool has_head;
    int64_t open, overdue;
};

/* Damaged values are skipped here; the verifier reports them. */
static bool read_head(struct walker *walker, struct text space, struct store_head head,
                      struct error *error)
{
    (void)space;
    OWNER_OF(walker, struct order_count, walker)->has_head =
        format_read_head(head.value, &(struct head){0}, error);
    return true;
}

static bool count_order(struct walker *walker, struct row row, struct error *error)
{
    struct order_count *order_count = OWNER_OF(walker, struct order_count, walker);
    struct order order = {.record = {format_id_of_key(row.key), .kind = &order_kind}};
    int64_t storage[512];
    struct arena arena = arena_over(storage, sizeof storage);

    if (kind_of_key(row.key) == &order_kind &&
        format_read(row.value, &order.record, &arena, error) && order_state_is_open(order.state) &&
        !order.cancelling) {
        order_count->open++;
        order_count->overdue +=
            order.state != ORDER_QUEUED && order.expires_at_ms <= order_count->now_ms;
    }
    arena_free(&arena);
    return true;
}

static bool commit_grace(struct store *store, struct text space, struct error *error)
{
    struct random random = random_new();
    struct batch batch;

    if (batch_begin(&batch, store, space, random_next(&random) | 1)) {
        batch.head_changed = restore_begin_grace(&batch.txn.totals);
        batch_commit(&batch);
    }
    *error = batch.error;
    batch_end(&batch);
    return !batch.failed;
}

static bool begin_in_space(struct store *store, struct text space, FILE *report,
                           struct error *error)
{
    struct order_count order_count = {{read_head, count_order}, .now_ms = clock_wall_us() / 1000};

    if (!walk_space(store, space, &order_count.walker, error)) {
        return false;
    }
    if (!order_count.has_head || order_count.open == 0) {
        return true;
    }
    if (!commit_grace(store, space, error)) {
        return false;
    }
    fprintf(report,
            "%.*s: %" PRId64 " of %" PRId64 " open orders fell due since the backup. None of the "
            "%" PRId64 " expires until restore_grace is over\n",
            TEXT_ARGS(space), order_count.overdue, order_count.open, order_count.open);
    return true;
}

bool grace_begin(struct store *store, FILE *report, struct error *error)
{
    struct arena arena = {0};
    text_vector spaces = {0};
    bool begun = store->driver->spaces(store, &spaces, &arena, error);

    for (size_t i = 0; i < spaces.count && begun; i++) {
        begun = begin_in_space(store, spaces.at[i], report, error);
    }
    arena_free(&arena);
    return begun;
}
