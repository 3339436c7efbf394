/* HTTP calls to other servers, many at once on one thread, over connections that are kept. A
 * redirect is a reply like any other, and is never followed. No proxy gets to read a call unless
 * the request names it. */
#ifndef LAPSE_NET_HTTP_CLIENT_H
#define LAPSE_NET_HTTP_CLIENT_H

#include <curl/curl.h>

#include "base/buffer.h"

/* Only the body must outlast http_call_start(). */
struct http_call_request {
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
struct http_call {
    CURL *easy;
    struct curl_slist *header_list;
    struct buffer headers, body; /* Each header's name and value is followed by a NUL. */
    char error[CURL_ERROR_SIZE]; /* Not empty unless the reply came whole. */
    int status;
};

/* Released with curl_multi_cleanup(). */
CURLM *http_client_new(int64_t connections_max);

void http_call_start(CURLM *multi, struct http_call *http, const struct http_call_request *request);

/* A transfer that has ended since the last curl_multi_perform(), or NULL. */
struct http_call *http_call_next_ended(CURLM *multi);

/* Whether or not it has started, or ended. */
void http_call_free(CURLM *multi, struct http_call *http);

#endif
