#include "server/service.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "base/invariant.h"
#include "base/log.h"
#include "server/open_files.h"
#include "server/preflight.h"
#include "server/succession.h"

/* Namespaces */

/* Those that are new to this process get a new id. */
static void describe_node(struct config *config)
{
    struct random random = random_new();
    struct text id = arena_format(&config->arena, "%016" PRIx64, random_next(&random));
    struct utsname system;

    INVARIANT(uname(&system) == 0);
    struct text host = arena_copy(&config->arena, text_of(system.nodename));
    for (size_t i = 0; i < config->spaces.count; i++) {
        struct node_record *node = &config->spaces.at[i].node;
        node->record.id = text_or(node->record.id, id);
        node->host = host;
        node->pid = uv_os_getpid();
    }
}

static bool take_stores(struct service *service, struct config *config, struct error *error)
{
    for (size_t i = 0; i < config->spaces.count; i++) {
        struct space_settings *space = &config->spaces.at[i];
        const char *location = config->locations.at[i];
        if (!api_has_space(&config->api, i)) {
            continue;
        }
        space->store_label = store_label(location, &config->arena);
        space->store = space->store ? space->store : stores_take(&service->stores, location, error);
        if (space->store == NULL) {
            return false;
        }
    }
    config->api.embedded_store = service->stores.embedded;
    return true;
}

/* Remove the namespaces of `from` that `kept` does not have. */
static void remove_spaces(struct service *service, const struct config *from,
                          const struct config *kept)
{
    engine_remove_other_spaces(service->engine, kept->spaces.at, kept->spaces.count);
    for (size_t i = 0; i < from->spaces.count; i++) {
        if (from->spaces.at[i].store != NULL && !api_has_space(&kept->api, i)) {
            stores_give_back(&service->stores, from->spaces.at[i].store);
        }
    }
}

/* The providers of both are checked in. Otherwise the refunds of one that is being removed would be
 * failed while their calls are in flight. */
static void check_in_both(struct service *service, const struct config *fresh)
{
    struct arena arena = {0};
    struct space_settings *spaces = ARENA_NEW(&arena, struct space_settings, fresh->spaces.count);

    for (size_t space = 0; space < fresh->spaces.count; space++) {
        struct node_settings *settings = &spaces[space].node.settings;
        spaces[space] = fresh->spaces.at[space];
        *settings = node_settings_copy(settings, &arena);
        for (size_t i = 0; i < service->config->providers.count; i++) {
            struct text name = service->config->providers.at[i]->policy.provider;
            if (!node_has_provider(settings, name)) {
                *ARENA_PUSH(&arena, settings->providers) = name;
            }
        }
    }
    engine_update_spaces(service->engine, spaces, fresh->spaces.count);
    arena_free(&arena);
}

/* Components */

static bool start_components(const struct service *service, const struct config *config,
                             enum component_kind kind, struct error *error)
{
    struct component_host host = {service->engine, config->spaces.at, config->spaces.count,
                                  service->url};
    bool have_started = true;

    for (size_t i = 0; i < config->components.count; i++) {
        if (config->components.at[i]->kind == kind) {
            have_started &= component_start(config->components.at[i], &host, error);
        }
    }
    return have_started;
}

static void start_successors(const struct service *service, enum component_kind kind)
{
    struct error error;

    if (!start_components(service, service->successor, kind, &error)) {
        log_error("%s. The next reload tries again.", error.message);
    }
}

static bool has_component(const struct config *config, const struct component *component)
{
    for (size_t i = 0; config != NULL && i < config->components.count; i++) {
        if (config->components.at[i] == component) {
            return true;
        }
    }
    return false;
}

/* Call `act` for each component of a kind that `from` has and `kept`, which may be NULL, lacks. */
static void for_leaving(const struct config *from, const struct config *kept,
                        enum component_kind kind, void (*act)(struct component *component))
{
    for (size_t i = 0; from != NULL && i < from->components.count; i++) {
        if (from->components.at[i]->kind == kind && !has_component(kept, from->components.at[i])) {
            act(from->components.at[i]);
        }
    }
}

/* All are told first, so that they finish their work at the same time. */
static void interrupt_leaving(const struct config *from, const struct config *kept)
{
    for (enum component_kind kind = 0; kind < COMPONENT_KIND_COUNT; kind++) {
        for_leaving(from, kept, kind, component_interrupt);
    }
}

static bool replace_components(struct service *service, enum component_kind kind)
{
    for_leaving(service->config, service->successor, kind, component_stop);
    if (atomic_load(&service->is_stopping)) {
        return false;
    }
    start_successors(service, kind);
    return true;
}

static bool retire_providers(struct service *service)
{
    const struct config *config = service->config;

    for (size_t i = 0; i < config->components.count; i++) {
        if (!component_await(config->components.at[i], &service->is_stopping)) {
            return false;
        }
    }
    for_leaving(config, service->successor, COMPONENT_PROVIDER, component_stop);
    return true;
}

/* The steps */

bool service_open(struct service *service, struct config *config, struct error *error)
{
    *service = (struct service){.config = config};
    stores_init(&service->stores);
    open_files_fit(config);
    describe_node(config);
    if (take_stores(service, config, error)) {
        service->engine = engine_open(config->spaces.at, config->spaces.count, error);
    }
    return service->engine != NULL;
}

bool service_start(struct service *service, const char *url, struct error *error)
{
    service->url = url;
    return start_components(service, service->config, COMPONENT_SUBSCRIPTION, error) &&
           start_components(service, service->config, COMPONENT_SOURCE, error) &&
           start_components(service, service->config, COMPONENT_PROVIDER, error);
}

bool service_prepare(struct service *service, struct config *fresh, struct error *error)
{
    if (!succession_arrange(fresh, service->config, error) ||
        !preflight_check(fresh, service->config, service->engine, error)) {
        return false;
    }
    describe_node(fresh);
    if (!take_stores(service, fresh, error) ||
        !engine_add_spaces(service->engine, fresh->spaces.at, fresh->spaces.count, error)) {
        remove_spaces(service, fresh, service->config);
        return false;
    }
    service->successor = fresh;
    open_files_fit(fresh);
    check_in_both(service, fresh);
    start_successors(service, COMPONENT_PROVIDER);
    return true;
}

bool service_complete(struct service *service)
{
    struct config *successor = service->successor;

    interrupt_leaving(service->config, successor);
    if (!replace_components(service, COMPONENT_SOURCE) ||
        !replace_components(service, COMPONENT_SUBSCRIPTION) || !retire_providers(service)) {
        return false;
    }
    remove_spaces(service, service->config, successor);
    engine_update_spaces(service->engine, successor->spaces.at, successor->spaces.count);
    service->config = successor;
    service->successor = NULL;
    return true;
}

void service_close(struct service *service)
{
    interrupt_leaving(service->config, NULL);
    interrupt_leaving(service->successor, NULL);
    for (enum component_kind kind = COMPONENT_KIND_COUNT; kind-- > 0;) {
        for_leaving(service->config, NULL, kind, component_stop);
        for_leaving(service->successor, NULL, kind, component_stop);
    }
    if (service->engine != NULL) {
        engine_close(service->engine);
    }
    stores_close(&service->stores);
}
