/* HTTP calls to other servers, many at once on one thread, over connections that are kept. A
 * redirect is a reply like any other, and is never followed. No proxy gets to read a call unless
 * the request names it. */
#ifndef LAPSE_LINK_TRANSFER_H
#define LAPSE_LINK_TRANSFER_H

#include <curl/curl.h>

#include "base/buffer.h"

/* Only the body must outlast transfer_start(). */
struct transfer_request {
    const char *url;
    const char *const *headers;
    size_t header_count;
    struct text body; /* Absent for a GET. */
    int64_t timeout_ms;

    /* Each may be NULL. */
    const char *proxy;   /* The value of a SETTING_PROXY. */
    const char *ca_file; /* In place of the system's authorities. */
    const char *certificate_file, *key_file;
};

/* Zeroed before it first starts. Once it has ended, it may start again, with the same
 * `proxy` and `ca_file`. */
struct transfer {
    CURL *easy;
    struct curl_slist *header_list;
    struct buffer headers, body; /* Each header's name and value is followed by a NUL. */
    char error[CURL_ERROR_SIZE]; /* Not empty unless the reply came whole. */
    int status;
};

/* Released with curl_multi_cleanup(). */
CURLM *transfer_pool_new(int64_t connections_max);

void transfer_start(CURLM *multi, struct transfer *transfer,
                    const struct transfer_request *request);

/* A transfer that has ended since the last curl_multi_perform(), or NULL. */
struct transfer *transfer_next_ended(CURLM *multi);

/* Whether or not it has started, or ended. */
void transfer_free(CURLM *multi, struct transfer *transfer);

#endif
