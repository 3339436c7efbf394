#include "cli/import/id_table.h"

#include <unistd.h>

#include "base/invariant.h"

struct id_table id_table_open(struct spool *spool, int64_t ids_max, size_t value_count)
{
    struct id_table table = {spool, .file = spool_open_temp_file(spool)};

    INVARIANT(value_count <= ID_TABLE_VALUES_MAX);
    table.slots = 3 * (uint64_t)ids_max + 1; /* Mostly free, so that searches are short. */
    table.slot_size = sizeof table.slot - (ID_TABLE_VALUES_MAX - value_count) * sizeof(int64_t);
    return table;
}

void id_table_close(struct id_table *table)
{
    if (table->file >= 0) {
        close(table->file);
    }
}

int64_t id_table_seek(struct id_table *table, struct text id)
{
    const uint64_t hashes[2] = {text_hash(id, 0), text_hash(id, 1)};

    for (uint64_t at = hashes[0] % table->slots;; at = (at + 1) % table->slots) {
        memset(&table->slot, 0, sizeof table->slot);
        table->offset = (off_t)(at * table->slot_size);
        spool_check(table->spool,
                    pread(table->file, &table->slot, table->slot_size, table->offset) >= 0);
        if (table->slot.row == 0 || memcmp(table->slot.hashes, hashes, sizeof hashes) == 0) {
            memcpy(table->slot.hashes, hashes, sizeof hashes);
            return table->slot.row;
        }
    }
}

void id_table_save(struct id_table *table)
{
    ssize_t written = pwrite(table->file, &table->slot, table->slot_size, table->offset);

    spool_check(table->spool, written == (ssize_t)table->slot_size);
}

int64_t id_table_pack(struct text code)
{
    int64_t value = 0;

    if (code.at != NULL) {
        memcpy(&value, code.at, MIN(code.size, sizeof value));
    }
    return value;
}

struct text id_table_unpack(int64_t value, struct arena *arena)
{
    const char *code = (const char *)&value;

    return value == 0 ? TEXT_ABSENT
                      : arena_copy(arena, (struct text){code, strnlen(code, sizeof value)});
}

int64_t id_table_claim(struct id_table *table, struct text id, int64_t row)
{
    int64_t earlier_row = id_table_seek(table, id);

    if (earlier_row == 0) {
        table->slot.row = row;
        id_table_save(table);
    }
    return earlier_row;
}

void id_table_find_repeats(struct spool *spool, struct spool *others, void *context,
                           void (*visit)(void *context, struct spool_entry entry,
                                         int64_t earlier_row))
{
    struct id_table table = id_table_open(spool, spool->count, 0);
    struct spool_entry entry;

    for (spool_rewind(spool); spool_next(spool, &entry);) {
        visit(context, entry, id_table_claim(&table, entry.id, entry.row));
    }
    if (others != NULL) {
        for (spool_rewind(others); spool_next(others, &entry);) {
            visit(context, entry, id_table_seek(&table, entry.id));
        }
    }
    id_table_close(&table);
}
