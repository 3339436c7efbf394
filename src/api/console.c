/* / and /console: the console's files. They are the same for everyone, so they need no key. */
#include "api/routes.h"
#include "base/currency.h"
#include "base/embedded.h"
#include "base/invariant.h"

/* Made by the build, from console/. */
extern const struct embedded_file embedded_console[];
extern const size_t embedded_console_count;

#define CURRENCIES_PATH "app/currencies.js" /* The one file that the server writes itself. */

/* The page holds an API key and shows text that buyers wrote. So it may load from this server and
 * talk to it, and no more; Trusted Types make the browser refuse to parse a string as markup. */
#define HEADERS                                                                                    \
    "Content-Security-Policy: default-src 'none'; script-src 'self'; style-src 'self'; "           \
    "img-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "                    \
    "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'\r\n"         \
    "X-Content-Type-Options: nosniff\r\n"                                                          \
    "Referrer-Policy: same-origin\r\n"                                                             \
    "Cache-Control: no-cache\r\n"

static const struct media_type {
    const char *extension, *name;
} media_types[] = {
    {".html", "text/html; charset=utf-8"},
    {".js", "text/javascript; charset=utf-8"},
    {".css", "text/css; charset=utf-8"},
    {".svg", "image/svg+xml"},
};

static const char *media_type_of(const char *path)
{
    const struct media_type *type = media_types;

    while (strcmp(strrchr(path, '.'), type->extension) != 0) {
        type++;
        /* The build embeds only files with these extensions. */
        INVARIANT(type < media_types + COUNT_OF(media_types));
    }
    return type->name;
}

static void finish_file(struct call *call, const char *path)
{
    call->exchange->content_type = media_type_of(path);
    call->exchange->extra_headers = TEXT(HEADERS);
    call_finish(call, OUTCOME_OK);
}

static void answer_with(struct call *call, struct text path)
{
    if (text_equal(path, TEXT(CURRENCIES_PATH))) {
        currency_write_module(call->out);
        finish_file(call, CURRENCIES_PATH);
        return;
    }
    for (size_t i = 0; i < embedded_console_count; i++) {
        const struct embedded_file *file = &embedded_console[i];
        if (text_equal(path, text_of(file->path))) {
            buffer_add(call->out, file->content);
            finish_file(call, file->path);
            return;
        }
    }
    call->verdict.advice = "The console has no such file. It starts at /.";
    call_refuse(call, OUTCOME_NOT_FOUND);
}

static void answer_page(struct call *call)
{
    answer_with(call, TEXT("index.html"));
}

struct file_read {
    struct text folder, name;
};

static void answer_file(struct call *call)
{
    const struct file_read *read = call->input;

    answer_with(call, arena_format(&call->exchange->arena, "%.*s/%.*s", TEXT_ARGS(read->folder),
                                   TEXT_ARGS(read->name)));
}

/* clang-format off */
static const struct field file_fields[] = {
    INPUT(struct file_read, folder, "folder", ID, IN_PATH, "Its folder."),
    INPUT(struct file_read, name, "name", ID, IN_PATH, "Its name."),
};

static const struct route routes[] = {
    {"GET", "/", ROLE_NONE, "getConsole", "Open the console", MEDIA("text/html"), .ok = "The console's page.", .answer = answer_page, .path_only = true},

    {"GET", "/console/{folder}/{name}", ROLE_NONE, "getConsoleFile", "Read a file of the console",
     .request = {SHAPE(struct file_read, file_fields)}, MEDIA("text/javascript", "text/css", "image/svg+xml"), .ok = "The file.",
     REFUSALS(OUTCOME_NOT_FOUND), .answer = answer_file, .path_only = true},
};
/* clang-format on */

const struct route_table console_routes = {ROUTES(routes), .tag = "Server"};
