#include "store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/arena.h"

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

int folder_claim(const char *path, struct error *error)
{
    int folder = open(path, OPEN_FOLDER);

    if (folder < 0 && errno == ENOENT) {
        folder = make_path(path);
    }
    if (folder < 0) {
        error_set(error, "cannot use %s as the store's folder: %s", path, strerror(errno));
        return -1;
    }
    if (flock(folder, LOCK_EX | LOCK_NB) == 0) {
        return folder;
    }
    if (errno == EWOULDBLOCK) {
        error_set(error,
                  "the store %s is in use by another lapse server: stop that one, or choose "
                  "another folder with --store",
                  path);
    } else {
        error_set(error, "cannot lock the store's folder %s: %s", path, strerror(errno));
    }
    close(folder);
    return -1;
}
