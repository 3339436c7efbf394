#include "store/commit_mark.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/text.h"

/* The whole file. It is overwritten in place, which needs no more room on a full disk. */
struct stored_mark {
    uint64_t sequence, checksum; /* Little-endian. */
};

static uint64_t checksum_of(const struct stored_mark *stored)
{
    struct text bytes = {(const char *)&stored->sequence, sizeof stored->sequence};

    return htole64(text_hash(bytes, 0));
}

bool commit_mark_read(int folder, uint64_t *sequence)
{
    int mark = openat(folder, COMMIT_MARK_NAME, O_RDONLY | O_CLOEXEC);
    struct stored_mark stored;

    *sequence = 0;
    if (mark < 0) {
        return errno == ENOENT;
    }
    ssize_t size = read(mark, &stored, sizeof stored);
    close(mark);
    if (size == sizeof stored && stored.checksum == checksum_of(&stored)) {
        *sequence = le64toh(stored.sequence);
    }
    return size >= 0;
}

int commit_mark_open(int folder, uint64_t sequence)
{
    int mark = openat(folder, COMMIT_MARK_NAME, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0644);

    if (mark >= 0 &&
        !(commit_mark_write(mark, sequence) && fdatasync(mark) == 0 && fsync(folder) == 0)) {
        close(mark);
        return -1;
    }
    return mark;
}

bool commit_mark_write(int mark, uint64_t sequence)
{
    struct stored_mark stored = {.sequence = htole64(sequence)};

    stored.checksum = checksum_of(&stored);
    errno = ENOSPC; /* A short write sets none. */
    return pwrite(mark, &stored, sizeof stored, 0) == sizeof stored;
}
