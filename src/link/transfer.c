#include "link/transfer.h"

#include <stdio.h>
#include <uv.h>

#include "base/invariant.h"
#include "base/url.h"

#define REPLY_BYTES_MAX (256 * KIB)

/* NOLINTNEXTLINE(readability-non-const-parameter): the type is libcurl's. */
static size_t on_body(char *bytes, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;

    buffer_add(&transfer->body, (struct text){bytes, one * size});
    return transfer->body.size <= REPLY_BYTES_MAX ? size : 0;
}

static size_t on_header(char *bytes, size_t one, size_t size, void *context)
{
    struct transfer *transfer = context;
    struct text value = {bytes, one * size}, name = text_split(&value, ':');

    if (value.at != NULL && memchr(bytes, '\0', size) == NULL) {
        buffer_format(&transfer->headers, "%.*s%c%.*s%c", TEXT_ARGS(name), '\0', TEXT_ARGS(value),
                      '\0');
    }
    return transfer->headers.size <= REPLY_BYTES_MAX ? size : 0;
}

static void start_library(void)
{
    INVARIANT(curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK);
}

CURLM *transfer_pool_new(int64_t connections_max)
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
static void set_proxy(CURL *easy, const struct transfer_request *request)
{
    struct text url = text_of(request->url);

    if (request->proxy != NULL) {
        use_proxy(easy, request->proxy);
    } else {
        curl_easy_setopt(easy, CURLOPT_PROXY, text_take(&url, TEXT("https://")) ? NULL : "");
    }
}

static CURL *easy_new(struct transfer *transfer)
{
    CURL *easy = curl_easy_init();

    INVARIANT(easy != NULL);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "lapse/" LAPSE_VERSION);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    return easy;
}

void transfer_start(CURLM *multi, struct transfer *transfer, const struct transfer_request *request)
{
    CURL *easy = transfer->easy = transfer->easy ? transfer->easy : easy_new(transfer);

    transfer->headers.size = transfer->body.size = 0;
    curl_slist_free_all(transfer->header_list);
    transfer->header_list = curl_slist_append(NULL, "Expect:");
    for (size_t i = 0; i < request->header_count; i++) {
        transfer->header_list = curl_slist_append(transfer->header_list, request->headers[i]);
    }
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->header_list);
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

struct transfer *transfer_next_ended(CURLM *multi)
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
    struct transfer *transfer = (struct transfer *)(void *)owner;
    transfer->status = (int)status;
    if (news->data.result == CURLE_OK) {
        transfer->error[0] = '\0';
    } else if (transfer->error[0] == '\0') {
        snprintf(transfer->error, sizeof transfer->error, "%s",
                 curl_easy_strerror(news->data.result));
    }
    curl_multi_remove_handle(multi, transfer->easy);
    return transfer;
}

void transfer_free(CURLM *multi, struct transfer *transfer)
{
    if (transfer->easy != NULL) {
        curl_multi_remove_handle(multi, transfer->easy);
        curl_easy_cleanup(transfer->easy);
    }
    curl_slist_free_all(transfer->header_list);
    buffer_free(&transfer->headers);
    buffer_free(&transfer->body);
    *transfer = (struct transfer){0};
}
