#include "cli/client/remote.h"

#include <uv.h>

#include "base/address.h"
#include "base/invariant.h"
#include "base/json_reader.h"
#include "base/url.h"

#define REPLY_BYTES_MAX (128 * MIB)

static size_t on_body(const char *bytes, size_t one, size_t size, void *context)
{
    struct buffer *received = context;

    buffer_add(received, (struct text){bytes, one * size});
    return received->size <= REPLY_BYTES_MAX ? size : 0;
}

static bool fits_in_header(const char *value)
{
    for (; *value != '\0'; value++) {
        if ((unsigned char)*value < ' ') {
            return false;
        }
    }
    return true;
}

/* No message repeats a URL that is refused, because it may hold a password. */
static int check_settings(struct remote_settings settings, struct url *url, struct arena *arena,
                          struct error *error)
{
    if (url_parse(text_of(settings.url), url, arena) != NULL || url->query != NULL ||
        text_choice(text_of(url->scheme), (const char *[]){"http", "https", NULL}) < 0) {
        return FAIL(EXIT_USAGE, error, "--url (or LAPSE_URL) must be like http://127.0.0.1:7700");
    }
    if (url->user != NULL) {
        return FAIL(EXIT_USAGE, error, "--url takes no user or password: set LAPSE_KEY");
    }
    if (settings.key != NULL && !fits_in_header(settings.key)) {
        return FAIL(EXIT_USAGE, error, "LAPSE_KEY holds a line break or another control character");
    }
    if (settings.space != NULL && !text_is_name(text_of(settings.space))) {
        return FAIL(EXIT_USAGE, error, "--namespace must have " NAME_RULE);
    }
    return EXIT_OK;
}

static void add_header(struct remote *remote, const char *start, const char *value,
                       struct arena *arena)
{
    if (value != NULL) {
        remote->headers =
            curl_slist_append(remote->headers, arena_format(arena, "%s%s", start, value).at);
    }
}

static void configure(struct remote *remote, struct remote_settings settings, bool is_direct,
                      struct arena *arena)
{
    CURL *easy = remote->easy = curl_easy_init();

    INVARIANT(easy != NULL);
    add_header(remote, "Expect:", "", arena);
    add_header(remote, "Content-Type: ", "application/json", arena);
    add_header(remote, "Authorization: Bearer ", settings.key, arena);
    add_header(remote, "Lapse-Namespace: ", settings.space, arena);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, remote->headers);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "lapse/" LAPSE_VERSION);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)settings.timeout_ms);
    curl_easy_setopt(easy, CURLOPT_PATH_AS_IS, 1L); /* ".." is an id like any other. */
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, remote->fault);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, &remote->received);
    if (is_direct) {
        curl_easy_setopt(easy, CURLOPT_PROXY, "");
    }
}

/* Whether to ignore the proxy in the environment. It could read the key in plain HTTP, and its
 * loopback is not ours. */
static bool must_be_direct(const struct url *url)
{
    return strcmp(url->scheme, "http") == 0 || address_names_loopback(text_of(url->hosts));
}

int remote_open(struct remote *remote, struct remote_settings settings, struct error *error)
{
    struct arena arena = {0};
    struct url url;
    int status = check_settings(settings, &url, &arena, error);

    *remote = (struct remote){.url = text_of(settings.url)};
    if (status == EXIT_OK) {
        remote->url.size -= remote->url.at[remote->url.size - 1] == '/';
        configure(remote, settings, must_be_direct(&url), &arena);
    }
    arena_free(&arena);
    return status;
}

void remote_close(struct remote *remote)
{
    curl_easy_cleanup(remote->easy);
    curl_slist_free_all(remote->headers);
    buffer_free(&remote->received);
}

static void aim(struct remote *remote, const char *method, struct text path, struct text body)
{
    struct arena arena = {0};

    curl_easy_setopt(remote->easy, CURLOPT_URL,
                     arena_format(&arena, "%.*s%.*s", TEXT_ARGS(remote->url), TEXT_ARGS(path)).at);
    curl_easy_setopt(remote->easy, CURLOPT_CUSTOMREQUEST, method);
    if (body.at == NULL) {
        curl_easy_setopt(remote->easy, CURLOPT_HTTPGET, 1L);
    } else {
        curl_easy_setopt(remote->easy, CURLOPT_POSTFIELDSIZE, (long)body.size);
        curl_easy_setopt(remote->easy, CURLOPT_POSTFIELDS, body.at);
    }
    arena_free(&arena);
}

static int attempt(struct remote *remote, struct reply *reply, struct error *error)
{
    long status = 0;

    *reply = (struct reply){0};
    remote->received.size = 0;
    CURLcode code = curl_easy_perform(remote->easy);
    if (code != CURLE_OK) {
        return FAIL(EXIT_FAILED, error,
                    "no answer from %.*s: %s. Is the server running? --url or LAPSE_URL says where",
                    TEXT_ARGS(remote->url),
                    remote->fault[0] ? remote->fault : curl_easy_strerror(code));
    }
    curl_easy_getinfo(remote->easy, CURLINFO_RESPONSE_CODE, &status);
    *reply = (struct reply){status, json_or_absent(buffer_text(&remote->received))};
    return remote_judge(*reply, error);
}

void remote_back_off(int attempts)
{
    uv_sleep(100U << MIN(attempts, 5));
}

int remote_call(struct remote *remote, const char *method, struct text path, struct text body,
                struct reply *reply, struct error *error)
{
    aim(remote, method, path, body);
    for (int attempts = 1;; attempts++) {
        int status = attempt(remote, reply, error);
        if (reply->status != 503 || attempts == REMOTE_ATTEMPTS_MAX) {
            return status;
        }
        remote_back_off(attempts);
    }
}

static void word_problem(struct text problem, struct error *error)
{
    static const char *const usual[] = {"type", "title", "status", "code", "detail", "field", NULL};
    struct arena arena = {0};

    error_set(
        error, "%s: %s", arena_copy(&arena, json_member_text(problem, "code", &arena)).at,
        arena_copy(&arena, text_or(json_member_text(problem, "detail", &arena), TEXT(""))).at);
    for (struct text name, value; json_next_member(&problem, &name, &value);) {
        name = json_unquote(name, &arena);
        if (text_choice(name, usual) < 0) {
            error_set(error, "%s %.*s=%.*s", error->message, TEXT_ARGS(name), TEXT_ARGS(value));
        }
    }
    arena_free(&arena);
}

int remote_judge(struct reply reply, struct error *error)
{
    struct text code = json_member(reply.body, "code");

    if (reply.status / 100 == 2 && reply.body.at != NULL) {
        return EXIT_OK;
    }
    if (code.at == NULL || json_type_of(code) != JSON_STRING) {
        return FAIL(EXIT_FAILED, error,
                    "the answer (HTTP %d) is not from lapse: check --url, and any proxy",
                    (int)reply.status);
    }
    word_problem(reply.body, error);
    switch (reply.status) {
    case 400:
    case 413:
    case 431:
        return EXIT_USAGE;
    case 401:
        return FAIL(EXIT_DENIED, error, "unauthorized: set LAPSE_KEY to one of the server's keys");
    case 403:
        return EXIT_DENIED;
    case 404:
        return EXIT_NOT_FOUND;
    case 409:
    case 410:
        return EXIT_REFUSED;
    default:
        return EXIT_FAILED;
    }
}

void remote_write_path(struct buffer *out, const char *pattern, struct text id)
{
    struct text rest = text_of(pattern);

    buffer_add(out, text_split(&rest, '{'));
    if (rest.at != NULL) {
        url_encode(out, id);
        buffer_add(out, text_after(rest, 1));
    }
}
