/* A running server, as its callers see it: one connection, and one call at a time. */
#ifndef LAPSE_CLI_CLIENT_REMOTE_H
#define LAPSE_CLI_CLIENT_REMOTE_H

#include <curl/curl.h>

#include "base/buffer.h"
#include "cli/client/status.h"

/* How often a call is made while the server answers 503. Every call here is safe to repeat. */
#define REMOTE_ATTEMPTS_MAX 5

struct remote_settings {
    const char *url;
    const char *key, *space; /* Either may be NULL. */
    int64_t timeout_ms;
};

struct remote {
    struct text url;
    CURL *easy;
    struct curl_slist *headers;
    struct buffer received;
    char fault[CURL_ERROR_SIZE];
};

struct reply {
    int64_t status;   /* 0 if there was no reply. */
    struct text body; /* Checked JSON, or absent. */
};

/* Connects to nothing yet. Close it whatever the result; a zeroed one may be closed too. */
int remote_open(struct remote *remote, struct remote_settings settings, struct error *error);
void remote_close(struct remote *remote);

/* `body` may be absent. The reply is valid until the next call. */
int remote_call(struct remote *remote, const char *method, struct text path, struct text body,
                struct reply *reply, struct error *error);

/* Wait before trying again, for longer as the attempts add up. */
void remote_back_off(int attempts);

/* What a reply means for the command. A problem is worded with its code and its particulars. */
int remote_judge(struct reply reply, struct error *error);

/* `pattern`, with `id` percent-encoded in the place of any "{}". */
void remote_write_path(struct buffer *out, const char *pattern, struct text id);

#endif
