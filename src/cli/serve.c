/* lapse serve */
#include <signal.h>
#include <sys/resource.h>

#include "base/log.h"
#include "cli/commands.h"
#include "cli/config.h"
#include "delivery/delivery.h"

/* File descriptors kept from clients, so that the store can always open its files. */
#define FILES_RESERVED 700

struct service {
    struct api api;
    uv_signal_t signals[2];
};

static void print_help(void)
{
    puts("Usage: lapse serve [FLAGS]\n\n"
         "Run the server until SIGTERM or Ctrl-C. Each flag can also be a variable, such as\n"
         "LAPSE_LOG_LEVEL, or a line under [server] in the file, such as log_level = debug.\n");
    config_print_flags(stdout);
}

static void fit_connections_to_files(struct http_settings *http)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) != 0) {
        return;
    }
    files.rlim_cur = files.rlim_max;
    if (setrlimit(RLIMIT_NOFILE, &files) == 0 &&
        files.rlim_cur < (rlim_t)http->connections_max + FILES_RESERVED) {
        http->connections_max = MAX((int64_t)files.rlim_cur - FILES_RESERVED, 16);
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
    api_stop(&service->api);
}

static void announce(struct service *service, uv_loop_t *loop, const struct config *config)
{
    static const int numbers[COUNT_OF(service->signals)] = {SIGINT, SIGTERM};
    union address address = http_address(service->api.server);
    struct buffer text = {0};

    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        uv_signal_init(loop, &service->signals[i]);
        service->signals[i].data = service;
        uv_signal_start(&service->signals[i], on_signal, numbers[i]);
    }
    log_info("lapse " LAPSE_VERSION ", with its store in %s and %s", config->store,
             config->keys.count > 0 ? "API keys required" : "no API key: local use only");
    address_write(&text, &address);
    log_info("listening on http://%.*s", TEXT_ARGS(buffer_text(&text)));
    buffer_free(&text);
}

static bool serve_requests(const struct config *config, struct engine *engine, struct error *error)
{
    uv_loop_t *loop = uv_default_loop();
    struct service service;
    bool started = api_start(&service.api, loop, &config->api, engine, error);

    if (started) {
        announce(&service, loop, config);
    }
    uv_run(loop, UV_RUN_DEFAULT);
    uv_loop_close(loop);
    return started;
}

static bool serve(const struct config *config, struct error *error)
{
    struct store *store = store_open(config->store, error);
    if (store == NULL) {
        return false;
    }
    bool served = false;
    struct engine *engine = engine_open(store, config->spaces.at, config->spaces.count, error);
    if (engine != NULL) {
        struct couriers couriers;
        served = delivery_start(&couriers, engine, config->spaces.count, config->plans.at,
                                config->plans.count, error) &&
                 serve_requests(config, engine, error);
        delivery_stop(&couriers);
        engine_close(engine);
    }
    store->driver->close(store);
    return served;
}

int serve_main(int argc, char **argv)
{
    struct config config;
    struct error error;
    int status = EXIT_OK;

    for (int i = 0; i < argc; i++) {
        if (strcmp(argv[i], "--help") == 0 || strcmp(argv[i], "-h") == 0) {
            print_help();
            return EXIT_OK;
        }
    }
    if (config_load(&config, argc, argv, &error)) {
        log_configure((enum log_level)config.log_level, (enum log_format)config.log_format);
        signal(SIGPIPE, SIG_IGN); /* A client that has left, or */
        signal(SIGXFSZ, SIG_IGN); /* a file at its limit, is an error like any other. */
        fit_connections_to_files(&config.api.http);
        if (serve(&config, &error)) {
            log_info("stopped");
        } else {
            log_error("%s", error.message);
            status = EXIT_FAILED;
        }
    } else {
        fprintf(stderr, "lapse: %s\n", error.message);
        status = EXIT_USAGE;
    }
    config_free(&config);
    return status;
}
