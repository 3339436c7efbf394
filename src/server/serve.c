#include "server/serve.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/utsname.h>

#include "base/invariant.h"
#include "base/log.h"
#include "base/parts.h"
#include "delivery/worker.h"
#include "payment/worker.h"
#include "server/reload.h"
#include "source/worker.h"

/* File descriptors kept from clients, so that the store can always open its files. */
#define FILES_RESERVED 700

struct service {
    struct api api;
    struct reload reload;
    uv_signal_t signals[2];
    const char *url;
    VECTOR_OF(struct provider_worker *) provider_workers;
};

static struct provider_worker *(*const start_provider_worker)(struct engine *, size_t,
                                                              struct provider *, struct error *) =
    IF_BUILT(LAPSE_WITH_PAYMENTS, provider_worker_start);
static void (*const stop_provider_worker)(struct provider_worker *) =
    IF_BUILT(LAPSE_WITH_PAYMENTS, provider_worker_stop);

static void fit_connections_to_files(struct config *config)
{
    struct http_settings *http = &config->api.http;
    int64_t reserved = FILES_RESERVED + (int64_t)config->spaces.count - 1;
    struct rlimit files;

    for (size_t i = 0; i < config->deliveries.count; i++) {
        reserved += config->deliveries.at[i].target->concurrency;
    }
    for (size_t i = 0; i < config->providers.count; i++) {
        reserved += provider_is_real(config->providers.at[i])
                        ? 2 * config->providers.at[i]->concurrency
                        : 0;
    }

    if (getrlimit(RLIMIT_NOFILE, &files) != 0) {
        return;
    }
    files.rlim_cur = files.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &files) == 0 &&
        files.rlim_cur < (rlim_t)(http->connections_max + reserved)) {
        http->connections_max = MAX((int64_t)files.rlim_cur - reserved, 16);
        log_warn("the limit on open files (%llu) allows only %lld connections",
                 (unsigned long long)files.rlim_cur, (long long)http->connections_max);
    }
}

/* With the handlers gone, a second signal ends the process at once, which is safe too. */
static void on_signal(uv_signal_t *handle, int number)
{
    struct service *service = handle->data;

    log_info("stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
    for (size_t i = 0; i < COUNT_OF(service->signals); i++) {
        uv_close((uv_handle_t *)&service->signals[i], NULL);
    }
    reload_stop(&service->reload);
    api_stop(&service->api);
}

static void announce(struct service *service, uv_loop_t *loop, struct config *config)
{
    static const int numbers[COUNT_OF(service->signals)] = {SIGINT, SIGTERM};

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(loop, &service->signals[i]);
        service->signals[i].data = service;
        uv_signal_start(&service->signals[i], on_signal, numbers[i]);
    }
    reload_start(&service->reload, loop, config, &service->api);
    log_info("lapse " LAPSE_VERSION ", with its store in %s and %s",
             store_label(config->store, &config->arena),
             config->keys.count > 0 ? "API keys required" : "no API key: local use only");
    for (size_t i = 0; i < config->spaces.count; i++) {
        if (config->locations.at[i] != config->store) {
            log_info("namespace %.*s has its store in %s", TEXT_ARGS(config->spaces.at[i].name),
                     config->spaces.at[i].store_label);
        }
    }
    log_info("listening on %s", service->url);
}

static const char *url_of(const struct http_server *server, struct arena *arena)
{
    union address address = http_address(server);
    struct buffer url = {0};

    buffer_add(&url, TEXT("http://"));
    address_write(&url, &address);
    return buffer_move(&url, arena).at;
}

/* Called once the server listens, because a provider's base_url defaults to the server's address.
 */
static bool start_provider_workers(struct service *service, struct config *config,
                                   struct error *error)
{
    for (size_t i = 0; i < config->providers.count; i++) {
        struct provider *provider = config->providers.at[i];
        provider->base_url = provider->base_url ? provider->base_url : service->url;
        if (!provider_is_real(provider)) {
            log_warn(
                "provider %s is a sandbox: whoever has a trade's link can pay it with no money",
                provider->name);
        }
        struct provider_worker *worker =
            start_provider_worker(service->api.engine, config->spaces.count, provider, error);
        if (worker == NULL) {
            return false;
        }
        *ARENA_PUSH(&config->arena, service->provider_workers) = worker;
    }
    return true;
}

static bool serve_requests(struct config *config, struct engine *engine, struct error *error)
{
    uv_loop_t *loop = uv_default_loop();
    struct service service = {0};
    bool started = api_start(&service.api, loop, &config->api, engine, error);

    if (started) {
        service.url = url_of(service.api.server, &config->arena);
        started = start_provider_workers(&service, config, error);
        if (started) {
            announce(&service, loop, config);
        } else {
            api_stop(&service.api);
        }
    }
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    reload_free(&service.reload);
    for (size_t i = 0; i < service.provider_workers.count; i++) {
        stop_provider_worker(service.provider_workers.at[i]);
    }
    return started;
}

/* The store that an earlier namespace has opened and this one is to share, or NULL. A folder is
 * opened once. A database gets a connection, and so a thread, for each namespace until its pool is
 * full, so that one which waits for its lock holds up few others. */
static struct store *store_to_share(const struct config *config, size_t space)
{
    const char *location = config->locations.at[space];
    struct store *opened[SPACES_MAX];
    size_t count = 0;

    for (size_t i = 0; i < space; i++) {
        if (strcmp(config->locations.at[i], location) == 0) {
            opened[count++] = config->spaces.at[i].store;
        }
    }
    size_t pool = count > 0 && store_is_shared(opened[0]) ? (size_t)opened[0]->pool : 1;
    return count >= pool ? opened[count - pool] : NULL;
}

static bool open_stores(struct config *config, struct error *error)
{
    for (size_t i = 0; i < config->spaces.count; i++) {
        struct space_settings *space = &config->spaces.at[i];
        space->store = store_to_share(config, i);
        space->store = space->store ? space->store : store_open(config->locations.at[i], error);
        if (space->store == NULL) {
            return false;
        }
        space->store_label = store_label(config->locations.at[i], &config->arena);
        if (!store_is_shared(space->store)) {
            config->api.embedded_store = space->store;
        }
    }
    return true;
}

/* In reverse, because store_to_share() reads the stores of earlier namespaces. */
static void close_stores(struct config *config)
{
    for (size_t i = config->spaces.count; i-- > 0;) {
        struct store *store = config->spaces.at[i].store;
        if (store != NULL && store != store_to_share(config, i)) {
            store->driver->close(store);
        }
    }
}

static struct engine *open_engine(struct config *config, struct error *error)
{
    struct random random = random_new();
    struct text id = arena_format(&config->arena, "%016" PRIx64, random_next(&random));
    struct utsname system;

    INVARIANT(uname(&system) == 0);
    for (size_t i = 0; i < config->spaces.count; i++) {
        struct node_record *node = &config->spaces.at[i].node;
        node->record.id = id;
        node->host = arena_copy(&config->arena, text_of(system.nodename));
        node->pid = uv_os_getpid();
    }
    return engine_open(config->spaces.at, config->spaces.count, error);
}

static bool serve_with_sources(struct config *config, struct engine *engine, struct error *error)
{
    struct source_worker *workers[SOURCES_MAX];
    size_t count = 0;

    for (; count < config->sources.count; count++) {
        struct source *source = config->sources.at[count];
        workers[count] = source_worker_start(
            engine, source, !store_is_shared(config->spaces.at[source->space].store), error);
        if (workers[count] == NULL) {
            break;
        }
    }
    bool served = count == config->sources.count && serve_requests(config, engine, error);
    for (size_t i = 0; i < count; i++) {
        source_worker_interrupt(workers[i]);
    }
    for (size_t i = 0; i < count; i++) {
        source_worker_stop(workers[i]);
    }
    return served;
}

static bool serve(struct config *config, struct error *error)
{
    struct engine *engine = open_stores(config, error) ? open_engine(config, error) : NULL;
    bool served = false;

    if (engine != NULL) {
        struct delivery_workers workers;
        served = delivery_start(&workers, engine, config->deliveries.at, config->deliveries.count,
                                error) &&
                 serve_with_sources(config, engine, error);
        delivery_stop(&workers);
        engine_close(engine);
    }
    close_stores(config);
    return served;
}

bool serve_run(struct config *config)
{
    struct error error;

    log_configure((enum log_level)config->log_level, (enum log_format)config->log_format);
    signal(SIGHUP, SIG_IGN); /* Until there is something to reload. */
    fit_connections_to_files(config);
    bool served = serve(config, &error);
    log_write(served ? LOG_INFO : LOG_ERROR, "%s", served ? "stopped" : error.message);
    return served;
}
