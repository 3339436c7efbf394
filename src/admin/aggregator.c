#include "admin/aggregator.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/invariant.h"
#include "base/memory.h"
#include "base/random.h"

#define TABLE_BYTES_MAX (16 * MIB) /* In case the names are long. */
#define SPILL_FILES     64

struct aggregator {
    uint64_t seed; /* New at each level, or a file's names would all spill to one file again. */
    size_t count, count_max;
    struct aggregate **slots; /* Open-addressed, and at most half full. */
    struct arena arena;
    FILE *spills[SPILL_FILES];
    int failure; /* The first errno. */
};

/* One amount in a spill file. Its name follows it. */
struct spilled {
    int64_t amount;
    uint32_t side, name_size;
};

struct aggregator *aggregator_new(size_t names_in_memory_max)
{
    INVARIANT(names_in_memory_max > 0);

    struct aggregator *aggregator = memory_new(sizeof *aggregator);

    aggregator->seed = random_new().state;
    aggregator->count_max = names_in_memory_max;
    aggregator->slots =
        ARENA_NEW(&aggregator->arena, struct aggregate *, 2 * aggregator->count_max);
    return aggregator;
}

static void close_spill(FILE **spill)
{
    if (*spill != NULL) {
        fclose(*spill);
        *spill = NULL;
    }
}

void aggregator_free(struct aggregator *aggregator)
{
    for (size_t i = 0; i < SPILL_FILES; i++) {
        close_spill(&aggregator->spills[i]);
    }
    arena_free(&aggregator->arena);
    free(aggregator);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder != NULL && folder[0] != '\0' ? folder : "/tmp";
}

/* The file is unlinked at once, so it disappears however the process ends. */
static FILE *open_spill(struct arena *arena)
{
    char *path = (char *)arena_format(arena, "%s/lapse-XXXXXX", temporary_folder()).at;
    int file = mkstemp(path);

    if (file < 0) {
        return NULL;
    }
    unlink(path);
    return fdopen(file, "w+");
}

static void spill(struct aggregator *aggregator, FILE **file, struct text name,
                  struct spilled spilled)
{
    if (aggregator->failure != 0) {
        return;
    }
    *file = *file ? *file : open_spill(&aggregator->arena);
    if (*file == NULL || fwrite(&spilled, sizeof spilled, 1, *file) != 1 ||
        fwrite(name.at, 1, name.size, *file) != name.size) {
        aggregator->failure = errno;
    }
}

/* NULL if the name is not in the table, and the table is full. */
static struct aggregate *find_or_add(struct aggregator *aggregator, struct text name, uint64_t hash)
{
    size_t slot_count = 2 * aggregator->count_max, at = hash % slot_count;

    while (aggregator->slots[at] != NULL && !text_equal(aggregator->slots[at]->name, name)) {
        at = (at + 1) % slot_count;
    }
    if (aggregator->slots[at] == NULL && aggregator->count < aggregator->count_max &&
        aggregator->arena.used_bytes < TABLE_BYTES_MAX) {
        aggregator->slots[at] = ARENA_NEW(&aggregator->arena, struct aggregate, 1);
        aggregator->slots[at]->name = arena_copy(&aggregator->arena, name);
        aggregator->count++;
    }
    return aggregator->slots[at];
}

void aggregator_add(struct aggregator *aggregator, struct text name, enum side side, int64_t amount)
{
    uint64_t hash = text_hash(name, aggregator->seed);
    struct aggregate *aggregate = find_or_add(aggregator, name, hash);

    if (aggregate == NULL) {
        spill(aggregator, &aggregator->spills[(hash >> 32) % SPILL_FILES], name,
              (struct spilled){amount, side, (uint32_t)name.size});
        return;
    }
    struct side_totals *totals = &aggregate->sides[side];
    totals->max = totals->count++ > 0 ? MAX(totals->max, amount) : amount;
    totals->sum = (int64_t)((uint64_t)totals->sum + (uint64_t)amount); /* Damage may overflow. */
}

static void add_spilled(struct aggregator *aggregator, FILE *file)
{
    struct buffer name = {0};
    struct spilled spilled;

    if (fseek(file, 0, SEEK_SET) != 0) {
        aggregator->failure = errno;
    }
    while (aggregator->failure == 0 && fread(&spilled, sizeof spilled, 1, file) == 1) {
        char *at = buffer_reserve(&name, spilled.name_size);
        aggregator_add(aggregator, (struct text){at, fread(at, 1, spilled.name_size, file)},
                       (enum side)spilled.side, spilled.amount);
    }
    if (aggregator->failure == 0 && ferror(file)) {
        aggregator->failure = EIO;
    }
    buffer_free(&name);
}

bool aggregator_finish(struct aggregator *aggregator, aggregate_reader *read, void *context,
                       struct error *error)
{
    bool finished = true;

    if (aggregator->failure != 0) {
        return error_set(error,
                         "cannot use temporary files in %s: %s. Set TMPDIR to another folder.",
                         temporary_folder(), strerror(aggregator->failure));
    }
    for (size_t i = 0; i < 2 * aggregator->count_max; i++) {
        if (aggregator->slots[i] != NULL) {
            read(context, aggregator->slots[i]);
        }
    }
    arena_free(&aggregator->arena); /* Only one table is in memory, at any depth. */
    for (size_t i = 0; i < SPILL_FILES && finished; i++) {
        if (aggregator->spills[i] != NULL) {
            struct aggregator *part = aggregator_new(aggregator->count_max);
            add_spilled(part, aggregator->spills[i]);
            close_spill(&aggregator->spills[i]);
            finished = aggregator_finish(part, read, context, error);
            aggregator_free(part);
        }
    }
    return finished;
}
