#include "payment/transport.h"

#include <stdio.h>

#include "base/invariant.h"

#define REPLY_BYTES_MAX (256 * KIB)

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

void transfer_start(CURLM *multi, struct transfer *transfer, const struct provider *provider,
                    const struct provider_call *call, struct arena *arena)
{
    CURL *easy = transfer->easy = curl_easy_init();

    INVARIANT(easy != NULL);
    transfer->header_list = curl_slist_append(NULL, "Expect:");
    for (size_t i = 0; i < call->headers.count; i++) {
        transfer->header_list = curl_slist_append(transfer->header_list, call->headers.at[i]);
    }
    curl_easy_setopt(easy, CURLOPT_URL,
                     arena_format(arena, "%s%.*s", provider->base_url, TEXT_ARGS(call->path)).at);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, transfer->header_list);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "lapse/" LAPSE_VERSION);
    curl_easy_setopt(easy, CURLOPT_TIMEOUT_MS, (long)provider->timeout_ms);
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_PRIVATE, transfer);
    curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, transfer->error);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, transfer);
    curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(easy, CURLOPT_HEADERDATA, transfer);
    if (call->body.at != NULL) {
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE, (long)call->body.size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS, call->body.at);
    }
    if (provider->ca_file != NULL) {
        curl_easy_setopt(easy, CURLOPT_CAINFO, provider->ca_file);
    }
    if (call->with_client_certificate) {
        curl_easy_setopt(easy, CURLOPT_SSLCERT, provider->client_certificate_file);
        curl_easy_setopt(easy, CURLOPT_SSLKEY, provider->client_key_file);
    }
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
