#include "client/import/spool.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

struct entry_head {
    int64_t row;
    size_t id_size, body_size;
};

/* Of a hash table on disk. With 128 bits, no two ids will be taken for one. */
struct slot {
    uint64_t hashes[2];
    int64_t row; /* 0 if the slot is free, as is all of a file that was never written. */
};

static const char *folder(void)
{
    const char *chosen = getenv("TMPDIR");

    return chosen && chosen[0] != '\0' ? chosen : "/tmp";
}

static bool check(struct spool *spool, bool succeeded)
{
    if (!succeeded && spool->fault == 0) {
        spool->fault = errno != 0 ? errno : EIO;
    }
    return spool->fault == 0;
}

static int open_nameless(struct spool *spool)
{
    struct buffer path = {0};

    buffer_format(&path, "%s/lapse-import-XXXXXX%c", folder(), '\0');
    int file = mkstemp(path.at);
    check(spool, file >= 0 && unlink(path.at) == 0);
    buffer_free(&path);
    return file;
}

void spool_free(struct spool *spool)
{
    if (spool->file != NULL) {
        fclose(spool->file);
    }
    buffer_free(&spool->last_read);
}

static bool put(FILE *file, const void *bytes, size_t size)
{
    return size == 0 || fwrite(bytes, size, 1, file) == 1;
}

void spool_add(struct spool *spool, struct spooled entry)
{
    struct entry_head head = {entry.row, entry.id.size, entry.body.size};

    if (spool->count++ == 0) {
        spool->file = fdopen(open_nameless(spool), "w+b");
    }
    check(spool, spool->file != NULL && put(spool->file, &head, sizeof head) &&
                     put(spool->file, entry.id.at, entry.id.size) &&
                     put(spool->file, entry.body.at, entry.body.size));
}

void spool_rewind(struct spool *spool)
{
    check(spool, spool->file == NULL || fseek(spool->file, 0, SEEK_SET) == 0);
}

bool spool_next(struct spool *spool, struct spooled *entry)
{
    struct entry_head head;

    if (spool->file == NULL || spool->fault != 0) {
        return false;
    }
    if (fread(&head, sizeof head, 1, spool->file) != 1) {
        check(spool, feof(spool->file));
        return false;
    }
    size_t size = head.id_size + head.body_size;
    char *bytes = buffer_reserve(&spool->last_read, size);
    *entry =
        (struct spooled){head.row, {bytes, head.id_size}, {bytes + head.id_size, head.body_size}};
    return check(spool, fread(bytes, 1, size, spool->file) == size);
}

bool spool_is_sound(const struct spool *spool, struct error *error)
{
    return spool->fault == 0 ||
           error_set(error, "cannot keep the rows in %s: %s. Set TMPDIR to a folder with room",
                     folder(), strerror(spool->fault));
}

static int64_t find_or_add(struct spool *spool, int table, struct spooled entry)
{
    struct slot ours = {{text_hash(entry.id, 0), text_hash(entry.id, 1)}, entry.row};
    uint64_t slots = 3 * (uint64_t)spool->count; /* Mostly free, so that searches are short. */

    for (uint64_t at = ours.hashes[0] % slots;; at = (at + 1) % slots) {
        struct slot found = {0};
        off_t offset = (off_t)(at * sizeof found);
        if (!check(spool, pread(table, &found, sizeof found, offset) >= 0)) {
            return 0;
        }
        if (found.row == 0) {
            check(spool, pwrite(table, &ours, sizeof ours, offset) == (ssize_t)sizeof ours);
            return 0;
        }
        if (memcmp(found.hashes, ours.hashes, sizeof ours.hashes) == 0) {
            return found.row;
        }
    }
}

void spool_sift(struct spool *spool, void *context,
                void (*visit)(void *context, struct spooled entry, int64_t earlier_row))
{
    int table = open_nameless(spool);

    spool_rewind(spool);
    for (struct spooled entry; spool_next(spool, &entry);) {
        visit(context, entry, find_or_add(spool, table, entry));
    }
    if (table >= 0) {
        close(table);
    }
}
