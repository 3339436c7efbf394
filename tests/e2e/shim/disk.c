/* Loaded into lapse with LD_PRELOAD, to stand for its disk; disk.mjs is the other half.
 *
 * It keeps a journal of what each sync has made durable, which is no more than POSIX promises: a
 * file's bytes, or a folder's names. Since lapse appends to its files, a size stands for the bytes.
 * The commit mark alone is overwritten, so it survives at its newest, where it claims the most.
 *
 *     file INODE SIZE
 *     lost INODE SIZE                   its sync failed, so what was pending will never be written
 *     folder INODE NAME/INODE...
 *
 * Each file that a folder names is given a hard link, which keeps its bytes and its inode's number.
 * The journal, the links and the switches that turn faults on are in the folder SHIM_FOLDER. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define BLOCK_BYTES 4096

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static int home;
static FILE *journal;   /* The C library's own writes do not come through here. */
static long syncs_left; /* Until the power is cut; 0 for never. */

__attribute__((constructor)) static void start(void)
{
    const char *folder = getenv("SHIM_FOLDER"), *cut = getenv("SHIM_CUT_AT_SYNC");

    home = folder ? open(folder, O_RDONLY | O_DIRECTORY) : -1;
    journal = fdopen(openat(home, "journal", O_WRONLY | O_APPEND), "a");
    syncs_left = cut ? strtol(cut, NULL, 10) : 0;
    if (journal == NULL) {
        abort();
    }
}

/* A switch is named after its fault. With an extension, it is only for files that have that. */
static bool is_on(const char *fault, int file)
{
    char name[NAME_MAX], path[PATH_MAX] = "";

    snprintf(name, sizeof name, "/proc/self/fd/%d", file);
    const char *extension = readlink(name, path, sizeof path - 1) > 0 ? strrchr(path, '.') : NULL;
    extension = strstr(path, "/MANIFEST-") ? ".manifest" : extension;
    snprintf(name, sizeof name, "%s%s", fault, extension ? extension : "");
    return faccessat(home, fault, F_OK, 0) == 0 || faccessat(home, name, F_OK, 0) == 0;
}

static void note_names(int folder, uintmax_t inode)
{
    DIR *names = fdopendir(openat(folder, ".", O_RDONLY | O_DIRECTORY));

    fprintf(journal, "folder %ju", inode);
    for (const struct dirent *entry; (entry = readdir(names)) != NULL;) {
        struct stat status;
        char link[32];
        if (entry->d_name[0] == '.' || fstatat(folder, entry->d_name, &status, 0) != 0) {
            continue;
        }
        snprintf(link, sizeof link, "%ju", (uintmax_t)status.st_ino);
        if (S_ISDIR(status.st_mode) || linkat(folder, entry->d_name, home, link, 0) == 0 ||
            errno == EEXIST) {
            fprintf(journal, " %s/%s", entry->d_name, link);
        }
    }
    fputc('\n', journal);
    closedir(names);
}

/* A file that is deleted before its folder is synced must not pass its number on to another. */
static void keep(int file, uintmax_t inode)
{
    char path[32], link[32];

    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    snprintf(link, sizeof link, "%ju", inode);
    linkat(AT_FDCWD, path, home, link, AT_SYMLINK_FOLLOW);
}

/* The size of the file "cut" orders a running process to die at that sync from now. */
static long ordered_cut(void)
{
    struct stat status;

    return fstatat(home, "cut", &status, 0) == 0 ? status.st_size : 0;
}

static bool note_sync(int file, const struct stat *status)
{
    uintmax_t inode = status->st_ino;
    bool fails = is_on("sync-fails", file);

    if (syncs_left == 0) {
        syncs_left = ordered_cut();
    }
    if (syncs_left > 0 && --syncs_left == 0) {
        raise(SIGKILL);
    }
    if (is_on("sync-does-nothing", file)) {
        return true;
    }
    if (S_ISREG(status->st_mode)) {
        keep(file, inode);
        fprintf(journal, "%s %ju %jd\n", fails ? "lost" : "file", inode, (intmax_t)status->st_size);
    } else if (!fails) {
        note_names(file, inode);
    }
    fflush(journal);
    return !fails;
}

int fsync(int file)
{
    struct stat status;

    if (fstat(file, &status) != 0) {
        return -1;
    }
    pthread_mutex_lock(&mutex);
    bool synced = note_sync(file, &status);
    pthread_mutex_unlock(&mutex);
    errno = EIO;
    return synced ? 0 : -1;
}

int fdatasync(int file)
{
    return fsync(file);
}

/* On a full disk a file can still fill its last block, so a write may be cut short. */
ssize_t write(int file, const void *bytes, size_t size)
{
    struct stat status;

    if (fstat(file, &status) == 0 && S_ISREG(status.st_mode) && is_on("full", file)) {
        size_t room = (size_t)(BLOCK_BYTES - status.st_size % BLOCK_BYTES) % BLOCK_BYTES;
        if (room == 0) {
            errno = ENOSPC;
            return -1;
        }
        size = size < room ? size : room;
    }
    return syscall(SYS_write, file, bytes, size);
}
