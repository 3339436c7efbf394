#include "vault.h"

#include <stdlib.h>

#include "admin/verify.h"
#include "audit.h"
#include "node.h"
#include "support/memory_store.h"

/* A commit with its own copy of everything. */
struct deposit {
    struct commit commit;
    uint64_t expected_token;
    struct deposit *undoing;
};

struct vault {
    struct sim *sim;
    struct memory_store *memory;
    uint64_t token;
    VECTOR_OF(struct deposit *) unsynced;
};

/* The memory store serves one caller at a time, so each call has a `begin` of its own. */
static struct store *enter(struct vault *vault, struct arena *arena, struct store_head *head)
{
    struct store *store = &vault->memory->store;

    store->driver->end(store);
    store->driver->begin(store, SPACE_NAME, arena, head, NULL);
    return store;
}

static void put(struct vault *vault, const struct commit *commit)
{
    struct arena arena = {0};
    struct store *store = enter(vault, &arena, &(struct store_head){0});

    store->driver->commit(store, vault->token, commit->head, commit->rows, commit->count, NULL);
    vault->token = commit->head.token;
    arena_free(&arena);
}

static struct deposit *undoing_of(struct vault *vault, const struct commit *commit)
{
    struct arena *arena = &vault->sim->arena;
    struct deposit *undoing = ARENA_NEW(arena, struct deposit, 1);
    struct commit *old = &undoing->commit;
    struct store *store = enter(vault, arena, &old->head);

    old->count = commit->count;
    old->rows = memcpy(ARENA_NEW(arena, struct row, old->count), commit->rows,
                       old->count * sizeof(struct row));
    if (old->count > 0) {
        store->driver->get(store, old->rows, &old->count, SIZE_MAX, NULL);
    }
    return undoing;
}

static void sync_all(struct vault *vault)
{
    for (size_t i = 0; i < vault->unsynced.count; i++) {
        audit_commit(vault->sim->audit, &vault->unsynced.at[i]->commit);
    }
    vault->unsynced.count = 0;
}

static void sync_or_lose_power(struct sim *sim, void *subject)
{
    struct vault *vault = subject;

    if (vault->unsynced.count > 0 && sim_fault(sim, FAULT_POWER_LOSS)) {
        sim_trace(sim, "the store loses %zu commits", vault->unsynced.count);
        while (vault->unsynced.count > 0) {
            put(vault, &vault->unsynced.at[--vault->unsynced.count]->undoing->commit);
            sim_saw(sim, SIGHT_UNDONE);
        }
    }
    sync_all(vault);
}

static void land_unsynced(struct sim *sim, void *subject)
{
    struct deposit *deposit = subject;
    struct vault *vault = sim->vault;

    if (deposit->expected_token == vault->token) {
        deposit->undoing = undoing_of(vault, &deposit->commit);
        put(vault, &deposit->commit);
        *ARENA_PUSH(&sim->arena, vault->unsynced) = deposit;
        sim_after(sim, sim_between(sim, 1, sim_one_in(sim, 2) ? 50 : 3000), sync_or_lose_power,
                  vault);
    }
}

static void leave_in_doubt(struct sim *sim, const struct commit *commit, uint64_t expected_token)
{
    struct deposit *deposit = ARENA_NEW(&sim->arena, struct deposit, 1);

    *deposit = (struct deposit){*commit, .expected_token = expected_token};
    deposit->commit.head.value = arena_copy(&sim->arena, commit->head.value);
    deposit->commit.rows = ARENA_NEW(&sim->arena, struct row, commit->count);
    for (size_t i = 0; i < commit->count; i++) {
        deposit->commit.rows[i] = (struct row){arena_copy(&sim->arena, commit->rows[i].key),
                                               arena_copy(&sim->arena, commit->rows[i].value)};
    }
    if (sim_one_in(sim, 2)) {
        land_unsynced(sim, deposit);
    } else if (sim_one_in(sim, 2)) {
        sim_after(sim, sim_between(sim, 1, 1500), land_unsynced, deposit);
    }
}

/* A node's line */

static struct line_to_vault *line_of(struct store *store)
{
    return OWNER_OF(store, struct line_to_vault, store);
}

/* A batch learns from the head whether any deadline is due. This gives `value` with the earlier of
 * each lane's bounds in it and in `other`; or, if that is absent, with no bounds. */
static struct text with_bounds(struct arena *arena, struct text value, struct text other)
{
    struct head head, other_head;
    struct buffer out = {0};

    format_read_head(value, &head, NULL);
    format_read_head(other, &other_head, NULL);
    for (enum lane lane = 0; lane < LANE_COUNT; lane++) {
        if (other.at == NULL || other_head.lanes[lane].at_ms <= head.lanes[lane].at_ms) {
            head.lanes[lane] = other_head.lanes[lane];
        }
    }
    format_write_head(&out, &head);
    value = arena_copy(arena, buffer_text(&out));
    buffer_free(&out);
    return value;
}

/* A commit that keeps the token has changed nothing, so it is no loss if it is undone. */
static bool could_lose_changes(const struct vault *vault)
{
    bool could = false;

    for (size_t i = 0; i < vault->unsynced.count; i++) {
        const struct deposit *deposit = vault->unsynced.at[i];
        bool keeps_token = deposit->commit.head.token == deposit->expected_token;
        REQUIRE(!keeps_token || deposit->commit.count == 0, "a commit with rows keeps its token");
        could |= !keeps_token;
    }
    return could;
}

static bool line_begin(struct store *store, struct text space, struct arena *arena,
                       struct store_head *head, struct error *error)
{
    struct line_to_vault *line = line_of(store);
    struct sim *sim = line->sim;

    (void)space;
    if (sim_fault(sim, FAULT_STORE_ERROR)) {
        return error_set(error, "the store is down");
    }
    enter(sim->vault, arena, head);
    head->value = head->token ? head->value : TEXT_ABSENT; /* The first commit may be undone. */
    line->arena = arena;
    line->head = *head;
    line->began_at_ms = node_steady_ms(line->node);
    line->on_sand = could_lose_changes(sim->vault);
    line->stingy = sim_fault(sim, FAULT_LAG);
    line->lagged = line->lagging && head->token != 0;
    if (line->lagged) {
        head->value = with_bounds(arena, head->value, TEXT_ABSENT);
    }
    return true;
}

/* NULL if the read fails. */
static struct store *start_read(struct line_to_vault *line, size_t *bytes_max, struct error *error)
{
    if (sim_fault(line->sim, FAULT_STORE_ERROR)) {
        error_set(error, "the read failed");
        return NULL;
    }
    /* Every budget runs out at the first row, as it would among very large ones. */
    *bytes_max = line->stingy && *bytes_max != SIZE_MAX ? 1 : *bytes_max;
    return enter(line->sim->vault, line->arena, &(struct store_head){0});
}

static bool line_get(struct store *store, struct row *rows, size_t *count, size_t bytes_max,
                     struct error *error)
{
    struct store *memory = start_read(line_of(store), &bytes_max, error);

    return memory != NULL && memory->driver->get(memory, rows, count, bytes_max, error);
}

static bool line_scan(struct store *store, const struct store_range *range, struct store_scan *scan,
                      struct error *error)
{
    struct store_range allowed = *range;
    struct store *memory = start_read(line_of(store), &allowed.bytes_max, error);

    return memory != NULL && memory->driver->scan(memory, &allowed, scan, error);
}

static bool line_commit(struct store *store, uint64_t expected_token, struct store_head head,
                        struct row *rows, size_t count, struct error *error)
{
    struct line_to_vault *line = line_of(store);
    struct sim *sim = line->sim;
    struct commit commit = {head, rows, count, node_believed_ms(line->node, line->began_at_ms),
                            !line->lagged && !line->stingy};

    REQUIRE(llabs(commit.at_ms - sim_wall_ms(sim)) <= CLOCK_ERROR_MS_MAX,
            "P3: node %d believes a step of its clock that did not last", line->node->number);

    if (line->lagged) {
        commit.head.value = with_bounds(line->arena, head.value, line->head.value);
    }
    if (sim_fault(sim, FAULT_FREEZE)) {
        node_freeze_in_batch(line->node);
    }
    if (expected_token != sim->vault->token) {
        sim_saw(sim, SIGHT_FENCED);
        return error_set(error, "another node has committed");
    }
    if (sim_fault(sim, FAULT_DOUBT)) {
        leave_in_doubt(sim, &commit, expected_token);
        return error_set(error, "the commit was not acknowledged");
    }
    put(sim->vault, &commit);
    sync_all(sim->vault);
    audit_commit(sim->audit, &commit);
    line->on_sand = false;
    return true;
}

static void line_end(struct store *store)
{
    line_of(store)->arena = NULL;
}

static bool line_peek(struct store *store, struct text space, uint64_t *token, struct error *error)
{
    struct sim *sim = line_of(store)->sim;

    (void)space;
    *token = sim->vault->token;
    return !sim_fault(sim, FAULT_STORE_ERROR) || error_set(error, "the store is down");
}

void vault_share(struct line_to_vault *line, bool shared)
{
    static const struct store_driver drivers[] = {
        {line_begin, line_get, line_scan, line_commit, line_end, .peek = NULL},
        {line_begin, line_get, line_scan, line_commit, line_end, .peek = line_peek},
    };

    line->store.driver = &drivers[shared];
}

void vault_connect(struct line_to_vault *line, struct sim *sim, struct node *node)
{
    *line = (struct line_to_vault){.sim = sim, .node = node};
    line->store.skew_ms_max = node->life % 2 == 0 ? 0 : NEVER; /* With max_skew, and without. */
    vault_share(line, sim->plan.nodes > 1);
}

struct vault *vault_new(struct sim *sim)
{
    struct vault *vault = ARENA_NEW(&sim->arena, struct vault, 1);

    vault->sim = sim;
    vault->memory = memory_store_new();
    return vault;
}

void vault_free(struct vault *vault)
{
    vault->memory->store.driver->close(&vault->memory->store);
}

bool vault_is_at(const struct vault *vault, uint64_t token)
{
    return vault->token == token && vault->unsynced.count == 0;
}

void vault_verify(struct vault *vault)
{
    struct store *store = &vault->memory->store;
    char report[1024] = "";
    struct error error;

    if (vault->token != 0) {
        FILE *file = fmemopen(report, sizeof report - 1, "w");
        store->driver->end(store);
        bool is_sound = verify_store(store, file, &error);
        fclose(file);
        REQUIRE(is_sound, "lapse verify: %s%s", report, error.message);
    }
}

struct text vault_key_to_prune(const struct vault *vault)
{
    for (size_t i = 0; i < vault->memory->rows; i++) {
        struct text key = text_after(vault->memory->sorted[i]->key, SPACE_NAME.size + 1);
        if (key.size > 0 && kind_of_key(key) != &stock_kind &&
            kind_of_key(key) != &subscription_kind) {
            return key;
        }
    }
    return TEXT_ABSENT;
}
