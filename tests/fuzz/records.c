/* What a store or a backup file holds. An input is a backup if it starts like one. Otherwise it is
 * a row: a byte of size, a key of that size, and a value. What decodes must be written and read
 * again alike, and `lapse verify` must get to the end of anything. */
#include <stdio.h>

#include "admin/dump.h"
#include "admin/verify.h"
#include "base/invariant.h"
#include "core/kinds.h"
#include "engine/format.h"
#include "engine/render.h"
#include "fuzz.h"
#include "support/memory_store.h"

static FILE *nowhere;

void fuzz_start(void)
{
    nowhere = fopen("/dev/null", "we");
}

static struct record *decode(struct row row, struct arena *arena)
{
    const struct kind *kind = kind_of_key(row.key);
    struct error error;

    if (kind == NULL) {
        return NULL;
    }
    struct record *record = record_new(arena, kind, format_id_of_key(row.key));
    record->loaded = record->exists = true;
    return format_read(row.value, record, arena, &error) ? record : NULL;
}

static struct text encode(struct record *record, struct arena *arena)
{
    struct buffer out = {0};

    format_write(&out, record);
    return buffer_move(&out, arena);
}

static void check_round_trip(struct row row, struct arena *arena)
{
    struct record *record = decode(row, arena);

    if (record != NULL) {
        row.value = encode(record, arena);
        record = decode(row, arena);
        INVARIANT(record != NULL && text_equal(encode(record, arena), row.value));
    }
}

static void show_snapshot(struct text value, struct arena *arena)
{
    struct record *record = format_read_snapshot(value, arena);
    struct buffer out = {0};

    if (record != NULL) {
        fields_write_json(&out, record->kind->shape,
                          &(struct scope){record, .space = TEXT("default")});
    }
    buffer_free(&out);
}

/* The value serves as the head too, if it can. */
static void store_row(struct store *store, struct row row, struct arena *arena)
{
    struct buffer value = {0};
    struct store_head before;
    struct error error;
    struct head head;

    if (!format_read_head(row.value, &head, &error)) {
        format_read_head(TEXT_ABSENT, &head, &error);
    }
    format_write_head(&value, &head);
    struct store_head after = {1, buffer_move(&value, arena)};
    INVARIANT(store->driver->begin(store, TEXT("default"), arena, &before, &error) &&
              store->driver->commit(store, before.token, after, &row, 1, &error));
    store->driver->end(store);
}

static void read_row(struct store *store, struct text input)
{
    size_t key_size = input.size > 0 ? (unsigned char)input.at[0] : 0;
    struct arena arena = {0};

    if (key_size > 0 && key_size < input.size) {
        struct row row = {{input.at + 1, key_size}, text_after(input, 1 + key_size)};
        check_round_trip(row, &arena);
        show_snapshot(row.value, &arena);
        store_row(store, row, &arena);
    }
    arena_free(&arena);
}

/* Its rows are stored before its checksum is known, so they are verified either way. */
static void read_backup(struct store *store, struct text input)
{
    FILE *file = fmemopen((void *)input.at, input.size, "r");
    struct error error = {""};

    INVARIANT(dump_read(file, store, &error) || error.message[0] != '\0');
    fclose(file);
}

void fuzz_one(struct text input)
{
    struct store *store = &memory_store_new()->store;
    struct error error = {""};
    struct text rest = input;

    (text_take(&rest, TEXT("lapse backup")) ? read_backup : read_row)(store, input);
    INVARIANT(verify_store(store, nowhere, &error) || error.message[0] != '\0');
    store->driver->close(store);
}
