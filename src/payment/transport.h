/* HTTP calls to one provider, many at once on one thread, over connections that are kept. */
#ifndef LAPSE_PAYMENT_TRANSPORT_H
#define LAPSE_PAYMENT_TRANSPORT_H

#include <curl/curl.h>

#include "payment/provider.h"

/* Zeroed before it starts. */
struct transfer {
    CURL *easy;
    struct curl_slist *header_list;
    struct buffer headers, body;
    char error[CURL_ERROR_SIZE]; /* Not empty if there is no reply. */
    int status;
};

/* `call` must last until the transfer has ended. */
void transfer_start(CURLM *multi, struct transfer *transfer, const struct provider *provider,
                    const struct provider_call *call, struct arena *arena);

/* A transfer that has ended since the last curl_multi_perform(), or NULL. */
struct transfer *transfer_next_ended(CURLM *multi);

/* Whether or not it has started, or ended. */
void transfer_free(CURLM *multi, struct transfer *transfer);

#endif
