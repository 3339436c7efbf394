#include "server/reload.h"

#include <signal.h>
#include <stdlib.h>

#include "base/invariant.h"
#include "base/log.h"
#include "base/memory.h"

/* What needs a restart */

static bool is_reloadable(const struct section *section, const struct entry *entry)
{
    static const char *const names[] = {"admin_key", "log_level", "log_format"};

    for (size_t i = 0; i < COUNT_OF(names) && section_is(section, "server"); i++) {
        if (entry == section_find(section, names[i])) {
            return true;
        }
    }
    return false;
}

/* It names the setting and never the value, which could be a secret. */
static void warn(const struct section *section, const char *name, const char *change)
{
    log_warn("[%s%s%s]%s%s was %s, which needs a restart", section->type,
             section->name[0] != '\0' ? " " : "", section->name, name ? " " : "", name ? name : "",
             change);
}

/* Warn of what `section` has and `other` lacks. The last two are the words for the change; with
 * `if_different` NULL, values are not compared. */
static void compare_entries(const struct section *section, const struct section *other,
                            const char *if_missing, const char *if_different)
{
    for (size_t i = 0; i < section->entries.count; i++) {
        const struct entry *entry = &section->entries.at[i];
        const struct entry *match = section_find(other, entry->name);
        if (is_reloadable(section, entry)) {
            continue;
        }
        if (match == NULL) {
            warn(section, entry->name, if_missing);
        } else if (if_different != NULL && strcmp(entry->value, match->value) != 0) {
            warn(section, entry->name, if_different);
        }
    }
}

static void compare(const struct config *config, const struct config *other, const char *if_missing,
                    const char *if_different)
{
    for (size_t i = 0; i < config->sections.count; i++) {
        const struct section *section = &config->sections.at[i];
        const struct section *match = sections_find(&other->sections, section->type, section->name);
        if (section_is(section, "key")) {
            continue;
        }
        if (match == NULL) {
            warn(section, NULL, if_missing);
        } else {
            compare_entries(section, match, if_missing, if_different);
        }
    }
}

/* What takes effect */

/* A key knows its namespaces by their place in the file, which may have changed since the start. */
static struct key translate(const struct key *key, const struct api_settings *fresh,
                            const struct api_settings *running)
{
    struct key translated = *key;

    for (size_t space = 0; space < SPACES_MAX; space++) {
        size_t place = space < running->space_count
                           ? api_space_index(fresh, running->spaces[space].name)
                           : fresh->space_count;
        translated.spaces[space] = access_allows_space(key, place);
    }
    return translated;
}

static void replace_keys(struct reload *reload)
{
    const struct api_settings *fresh = &reload->fresh.api;
    size_t count = fresh->access.key_count;
    struct key *keys = memory_new(count * sizeof *keys);

    for (size_t i = 0; i < count; i++) {
        keys[i] = translate(&fresh->access.keys[i], fresh, &reload->running->api);
    }
    api_set_access(reload->api, (struct access){keys, count});
    free(reload->keys);
    reload->keys = keys;
}

static bool apply(struct reload *reload)
{
    const struct config *fresh = &reload->fresh;

    /* An empty file is a valid one, and is what an editor leaves for a moment while it saves. */
    if (fresh->keys.count == 0 && reload->api->access.key_count > 0) {
        return error_set(&reload->error, "it has no API key, which would leave the server open");
    }
    replace_keys(reload);
    log_configure((enum log_level)fresh->log_level, (enum log_format)fresh->log_format);
    compare(fresh, reload->running, "added", "changed");
    compare(reload->running, fresh, "removed", NULL);
    log_info("reloaded the configuration: API keys: %zu, log level: %s", fresh->keys.count,
             log_level_names[fresh->log_level]);
    return true;
}

/* The signal */

static void load(uv_work_t *work)
{
    struct reload *reload = OWNER_OF(work, struct reload, work);

    reload->valid = config_load(&reload->fresh, reload->running->flags, reload->running->flag_count,
                                &reload->error);
}

static void on_loaded(uv_work_t *work, int status);

static void start_loading(struct reload *reload)
{
    reload->loading = true;
    reload->asked_again = false;
    INVARIANT(uv_queue_work(reload->signal.loop, &reload->work, load, on_loaded) == 0);
}

static void on_loaded(uv_work_t *work, int status)
{
    struct reload *reload = OWNER_OF(work, struct reload, work);
    bool stopped = uv_is_closing((uv_handle_t *)&reload->signal);

    (void)status;
    if (!stopped && !(reload->valid && apply(reload))) {
        log_error("the configuration was not reloaded, and nothing has changed: %s",
                  reload->error.message);
    }
    config_free(&reload->fresh);
    reload->loading = false;
    if (!stopped && reload->asked_again) {
        start_loading(reload);
    }
}

static void on_hangup(uv_signal_t *handle, int number)
{
    struct reload *reload = OWNER_OF(handle, struct reload, signal);

    (void)number;
    if (reload->loading) {
        reload->asked_again = true; /* The file may have changed since it was read. */
    } else {
        start_loading(reload);
    }
}

void reload_start(struct reload *reload, uv_loop_t *loop, const struct config *running,
                  struct api *api)
{
    *reload = (struct reload){.running = running, .api = api};
    uv_signal_init(loop, &reload->signal);
    uv_signal_start(&reload->signal, on_hangup, SIGHUP);
}

void reload_stop(struct reload *reload)
{
    uv_close((uv_handle_t *)&reload->signal, NULL);
    signal(SIGHUP, SIG_IGN);
}

void reload_free(struct reload *reload)
{
    free(reload->keys);
}
