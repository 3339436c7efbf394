#include "store/folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define OPEN_FOLDER (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

/* A new folder survives a power loss only once its parent has been synced. */
static int make_child(int parent, const char *name)
{
    int child = openat(parent, name, OPEN_FOLDER);

    if (child < 0 && errno == ENOENT && (mkdirat(parent, name, 0700) == 0 || errno == EEXIST) &&
        fsync(parent) == 0) {
        child = openat(parent, name, OPEN_FOLDER);
    }
    return child;
}

static int make_path(const char *path)
{
    struct arena arena = {0};
    int folder = open(path[0] == '/' ? "/" : ".", OPEN_FOLDER), cause = errno;

    for (struct text rest = text_of(path); folder >= 0 && rest.at != NULL;) {
        struct text name = text_split(&rest, '/');
        if (name.size > 0) {
            int parent = folder;
            folder = make_child(parent, arena_copy(&arena, name).at);
            cause = errno;
            close(parent);
        }
    }
    arena_free(&arena);
    errno = cause;
    return folder;
}

/* Takes over `folder`, which is -1 if it could not be opened. */
static int lock(int folder, int how, const char *path, struct error *error)
{
    if (folder < 0) {
        error_set(error, "cannot use %s as the store's folder: %s", path, strerror(errno));
        return -1;
    }
    if (flock(folder, how | LOCK_NB) == 0) {
        return folder;
    }
    if (errno == EWOULDBLOCK) {
        error_set(error,
                  "the store %s is in use by another lapse process: stop that one, or choose "
                  "another folder with --store",
                  path);
    } else {
        error_set(error, "cannot lock the store's folder %s: %s", path, strerror(errno));
    }
    close(folder);
    return -1;
}

int folder_claim(const char *path, struct error *error)
{
    int folder = open(path, OPEN_FOLDER);

    if (folder < 0 && errno == ENOENT) {
        folder = make_path(path);
    }
    return lock(folder, LOCK_EX, path, error);
}

int folder_share(const char *path, struct error *error)
{
    return lock(open(path, OPEN_FOLDER), LOCK_SH, path, error);
}

bool folder_is_claimed(const char *path)
{
    int folder = open(path, OPEN_FOLDER);

    if (folder < 0) {
        return false;
    }
    bool claimed = flock(folder, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(folder);
    return claimed;
}

/* Writes a real file, since the count of free blocks ignores quotas and limits. */
bool folder_has_room(int folder, size_t bytes)
{
    static const char name[] = "ROOM", block[16 * KIB];
    int file = openat(folder, name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    ssize_t written = 0;

    if (file < 0) {
        return false;
    }
    for (size_t done = 0; done < bytes && written >= 0; done += (size_t)written) {
        written = write(file, block, sizeof block);
    }
    int cause = errno;
    unlinkat(folder, name, 0);
    close(file);
    errno = cause;
    return written >= 0;
}

text_vector folder_list(const char *path, const char *pattern, struct arena *arena)
{
    text_vector names = {0};
    DIR *folder = opendir(path);

    if (folder == NULL) {
        return names;
    }
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD) == 0) {
            *ARENA_PUSH(arena, names) = arena_copy(arena, text_of(entry->d_name));
        }
    }
    closedir(folder);
    return names;
}

void folder_discard(const char *path)
{
    struct error ignored;
    int folder = lock(open(path, OPEN_FOLDER | O_NOFOLLOW), LOCK_EX, path, &ignored);

    if (folder < 0) {
        return;
    }
    struct arena arena = {0};
    text_vector names = folder_list(path, "*", &arena);
    for (size_t i = 0; i < names.count; i++) {
        unlinkat(folder, names.at[i].at, 0);
    }
    rmdir(path);
    arena_free(&arena);
    close(folder);
}
