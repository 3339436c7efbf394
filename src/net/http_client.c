#include "net/http_client.h"

#include <stdio.h>
#include <uv.h>

#include "base/invariant.h"
#include "base/url.h"

#define REPLY_BYTES_MAX (256 * KIB)

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's. */
static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
    struct http_call *http = context;

    buffer_add(&http->body, (struct text){bytes, one * size});
    return http->body.size <= REPLY_BYTES_MAX ? size : 0;
}

static size_t on_header(char *bytes, size_t one, size_t size, void *context)
{
    struct http_call *http = context;
    struct text value = {bytes, one * size}, name = text_split(&value, ':');

    if (value.at != NULL && memchr(bytes, '\0', size) == NULL) {
        buffer_format(&http->headers, "%.*s%c%.*s%c", TEXT_ARGS(name), '\0', TEXT_ARGS(value),
                      '\0');
    }
    return http->headers.size <= REPLY_BYTES_MAX ? size : 0;
}

static void start_library(void)
{
    INVARIANT(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
}

CURLM *http_client_new(int64_t connections_max)
{
    static uv_once_t once = UV_ONCE_INIT;

    uv_once(&once, start_library);
    CURLM *multi = curl_multi_init();
    INVARIANT(multi != NULL);
    curl_multi_setopt(multi, CURLMOPT_MAXCONNECTS, (long)connections_max);
    return multi;
}

/* The password is given apart, because libcurl quotes a proxy's URL in some errors. */
static void use_proxy(CURL *easy, const char *proxy)
{
    struct arena arena = {0};
    struct url url;

    INVARIANT(url_parse(text_of(proxy), &url, &arena) == NULL);
    curl_easy_setopt(easy, CURLOPT_PROXY,
                     arena_format(&arena, "%s://%s", url.scheme, url.hosts).at);
    curl_easy_setopt(easy, CURLOPT_PROXYUSERNAME, url.user);
    curl_easy_setopt(easy, CURLOPT_PROXYPASSWORD, url.password);
    curl_easy_setopt(easy, CURLOPT_NOPROXY, ""); /* A setting outranks the variable no_proxy. */
    arena_free(&arena);
}

/* libcurl takes a proxy from the environment unless it is given one, or "" for none. That is safe
 * only for HTTPS, which goes through as a tunnel. */
static void set_proxy(CURL *easy, const struct http_call_request *request)
{
    struct text url = text_of(request->url);

    if (request->proxy != NULL) {
        use_proxy(easy, request->proxy);
    } else {
        curl_easy_setopt(easy, CURLOPT_PROXY, text_take(&url, TEXT("https://")) ? NULL : "");
    }
}

static CURL *easy_new(struct http_call *http)
{
    CURL *easy = curl_easy_init();

    INVARIANT(easy != NULL);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "lapse/" LAPSE_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, http);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, http->error);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, http);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, http);
    return easy;
}

void http_call_start(CURLM *multi, struct http_call *http, const struct http_call_request *request)
{
    CURL *easy = http->easy = http->easy ? http->easy : easy_new(http);

    http->headers.size = http->body.size = 0;
    curl_slist_free_all(http->header_list);
    http->header_list = curl_slist_append(NULL, "Expect:");
    for (size_t i = 0; i < request->header_count; i++) {
        http->header_list = curl_slist_append(http->header_list, request->headers[i]);
    }
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, http->header_list);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)request->timeout_ms);
    curl_easy_setopt(easy, CURLOPT_SSLCERT, request->certificate_file);
    curl_easy_setopt(easy, CURLOPT_SSLKEY, request->key_file);
    curl_easy_setopt(easy, CURLOPT_HTTPGET, 1L);
    if (request->body.at != NULL) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)request->body.size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, request->body.at);
    }
    if (request->ca_file != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, request->ca_file);
        curl_easy_setopt(easy, CURLOPT_CAPATH, NULL); /* The system's folder is a second default. */
    }
    set_proxy(easy, request);
    INVARIANT(curl_multi_add_handle(multi, easy) == CURLM_OK);
}

struct http_call *http_call_next_ended(CURLM *multi)
{
    int left;
    const CURLMsg *news = curl_multi_info_read(multi, &left);
    char *owner = NULL;
    long status = 0;

    if (news == NULL) {
        return NULL;
    }
    curl_easy_getinfo(news->easy_handle, CURLINFO_PRIVATE, &owner);
    curl_easy_getinfo(news->easy_handle, CURLINFO_RESPONSE_CODE, &status);
    struct http_call *http = (struct http_call *)(void *)owner;
    http->status = (int)status;
    if (news->data.result == CURLE_OK) {
        http->error[0] = '\0';
    } else if (http->error[0] == '\0') {
        snprintf(http->error, sizeof http->error, "%s", curl_easy_strerror(news->data.result));
    }
    curl_multi_remove_handle(multi, http->easy);
    return http;
}

void http_call_free(CURLM *multi, struct http_call *http)
{
    if (http->easy != NULL) {
        curl_multi_remove_handle(multi, http->easy);
        curl_easy_cleanup(http->easy);
    }
    curl_slist_free_all(http->header_list);
    buffer_free(&http->headers);
    buffer_free(&http->body);
    *http = (struct http_call){0};
}
