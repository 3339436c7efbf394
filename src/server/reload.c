#include "server/reload.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/invariant.h"
#include "base/log.h"
#include "base/memory.h"
#include "server/changes.h"

/* A file that is being written may be valid, and yet lack its end. So one that has just changed
 * must stay as it is for a moment before it is believed. */
#define STILL_MS     100
#define READINGS_MAX 20

struct loaded {
    struct config config;
    struct loaded *older;
};

/* Reading the file */

struct file_version {
    int64_t inode, size, modified_at_us;
};

static struct file_version version_of(const char *path)
{
    struct stat status;

    if (path == NULL || stat(path, &status) != 0) {
        return (struct file_version){0};
    }
    return (struct file_version){(int64_t)status.st_ino, status.st_size,
                                 status.st_mtim.tv_sec * 1000000 + status.st_mtim.tv_nsec / 1000};
}

static bool stays_at(const char *path, struct file_version version)
{
    if (llabs(clock_wall_us() - version.modified_at_us) < STILL_MS * 1000) {
        uv_sleep(STILL_MS);
    }
    struct file_version later = version_of(path);
    return memcmp(&version, &later, sizeof version) == 0;
}

static bool load(struct config *fresh, const struct config *first, struct error *error)
{
    for (int readings = 0; readings < READINGS_MAX; readings++) {
        struct file_version version = version_of(first->file);
        config_free(fresh);
        bool is_valid = config_load(fresh, first->flags, first->flag_count, error);
        if (stays_at(first->file, version)) {
            return is_valid;
        }
    }
    return error_set(error, "%s is still being written", first->file);
}

/* Freeing */

static void free_next(struct loaded **link)
{
    struct loaded *loaded = *link;

    *link = loaded->older;
    config_free(&loaded->config);
    free(loaded);
}

static void free_unused(struct reload *reload)
{
    for (struct loaded **link = &reload->loaded; *link != NULL;) {
        const struct config *config = &(*link)->config;
        if (config == reload->service->config || atomic_load(&config->api.holders) > 0) {
            link = &(*link)->older;
        } else {
            free_next(link);
        }
    }
}

/* On the pool's thread */

static struct reload *reload_of(uv_work_t *work)
{
    return OWNER_OF(work, struct reload, work);
}

static void prepare(uv_work_t *work)
{
    struct reload *reload = reload_of(work);
    struct loaded *fresh = memory_new(sizeof *fresh);

    fresh->older = reload->loaded;
    reload->loaded = fresh;
    if (!load(&fresh->config, reload->first, &reload->error) ||
        !service_prepare(reload->service, &fresh->config, &reload->error)) {
        free_unused(reload);
        log_error("the configuration was not reloaded, and nothing has changed: %s",
                  reload->error.message);
    }
}

static void complete(uv_work_t *work)
{
    struct reload *reload = reload_of(work);
    const struct config *fresh = reload->service->successor;

    changes_log(&reload->first->fingerprints, &reload->service->config->fingerprints,
                &fresh->fingerprints);
    if (service_complete(reload->service)) {
        free_unused(reload);
        log_info("reloaded the configuration: API keys: %zu, log level: %s", fresh->keys.count,
                 log_level_names[fresh->log_level]);
    }
}

/* On the network thread */

static void begin(struct reload *reload);

static bool is_stopped(const struct reload *reload)
{
    return atomic_load(&reload->service->is_stopping);
}

static void on_ended(uv_work_t *work, int status)
{
    struct reload *reload = reload_of(work);

    (void)status;
    reload->is_running = false;
    if (reload->is_asked_again && !is_stopped(reload)) {
        begin(reload);
    }
}

static void on_prepared(uv_work_t *work, int status)
{
    struct reload *reload = reload_of(work);
    struct config *fresh = reload->service->successor;

    if (fresh == NULL || is_stopped(reload)) {
        on_ended(work, status);
        return;
    }
    log_configure((enum log_level)fresh->log_level, (enum log_format)fresh->log_format);
    api_replace_settings(reload->api, &fresh->api);
    INVARIANT(uv_queue_work(reload->signal.loop, work, complete, on_ended) == 0);
}

static void begin(struct reload *reload)
{
    reload->is_running = true;
    reload->is_asked_again = false;
    INVARIANT(uv_queue_work(reload->signal.loop, &reload->work, prepare, on_prepared) == 0);
}

static void on_hangup(uv_signal_t *handle, int number)
{
    struct reload *reload = OWNER_OF(handle, struct reload, signal);

    (void)number;
    if (reload->is_running) {
        reload->is_asked_again = true; /* The file may have changed since it was read. */
    } else {
        begin(reload);
    }
}

void reload_start(struct reload *reload, uv_loop_t *loop, struct service *service, struct api *api)
{
    *reload = (struct reload){.api = api, .service = service, .first = service->config};
    uv_signal_init(loop, &reload->signal);
    uv_signal_start(&reload->signal, on_hangup, SIGHUP);
}

void reload_stop(struct reload *reload)
{
    atomic_store(&reload->service->is_stopping, true);
    uv_close((uv_handle_t *)&reload->signal, NULL);
    signal(SIGHUP, SIG_IGN);
}

void reload_free(struct reload *reload)
{
    while (reload->loaded != NULL) {
        free_next(&reload->loaded);
    }
}
