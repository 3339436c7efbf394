/* A POST for each event, signed as Standard Webhooks says. Any 2xx confirms it. */
#include <inttypes.h>
#include <openssl/hmac.h>
#include <stdlib.h>

#include "base/base64.h"
#include "base/clock.h"
#include "base/invariant.h"
#include "base/memory.h"
#include "delivery/target.h"
#include "delivery/targets/excerpt.h"
#include "net/http_client.h"

#define WEBHOOK_KEY_BYTES_MIN 16
#define POLL_MS               10

struct post {
    struct http_call http;
    struct message *message; /* NULL while it is free. */
};

struct webhook {
    struct target target;
    const char *secrets[2], *authorization, *proxy, *ca_file;
    struct text keys[2];
    text_vector hidden; /* Secrets to hide when a reply is logged. */

    CURLM *multi;
    struct post *posts; /* As many as the concurrency. */
    struct buffer scratch;
};

static const struct setting settings[] = {
    {"secret", offsetof(struct webhook, secrets[0]), .type = SETTING_TEXT},
    {"previous_secret", offsetof(struct webhook, secrets[1]), .type = SETTING_TEXT},
    {"authorization", offsetof(struct webhook, authorization), SETTING_TEXT,
     .holds = HOLDS_FREE_TEXT},
    {"proxy", offsetof(struct webhook, proxy), .type = SETTING_PROXY},
    {"ca_file", offsetof(struct webhook, ca_file), .type = SETTING_FILE},
    {0},
};

static void list_secrets(struct webhook *webhook, struct arena *arena)
{
    for (size_t i = 0; i < COUNT_OF(webhook->secrets); i++) {
        excerpt_hide(&webhook->hidden, text_of(webhook->secrets[i]), arena);
    }
    excerpt_hide_url(&webhook->hidden, webhook->target.address, arena);
    excerpt_hide_url(&webhook->hidden, webhook->proxy, arena);
    excerpt_hide_authorization(&webhook->hidden, webhook->authorization, arena);
}

static bool configure(struct target *target, const struct section *section, struct arena *arena,
                      struct error *error)
{
    struct webhook *webhook = (struct webhook *)target;

    for (size_t i = 0; i < COUNT_OF(webhook->secrets); i++) {
        struct text secret = text_of(webhook->secrets[i]);
        text_take(&secret, TEXT("whsec_"));
        webhook->keys[i] = base64_decode(secret, arena);
        if (secret.at != NULL && webhook->keys[i].size < WEBHOOK_KEY_BYTES_MIN) {
            return settings_blame(section, settings[i].name,
                                  "must be whsec_ and the Base64 of 16 bytes or more. Make one "
                                  "with `echo whsec_$(openssl rand -base64 32)`.",
                                  error);
        }
    }
    if (webhook->authorization != NULL && strpbrk(webhook->authorization, "\r\n") != NULL) {
        return settings_blame(section, "authorization", "must be one line", error);
    }
    /* A topic comes from an API caller, who must not choose where the server connects. */
    if (strpbrk(target->url.hosts, "{, ") != NULL) {
        return settings_blame(section, "url", "must have one host, with no placeholder in it",
                              error);
    }
    if (strchr(target->address, '#') != NULL) {
        return settings_blame(section, "url",
                              "has a #, and what follows one is never sent: "
                              "write it as %23",
                              error);
    }
    list_secrets(webhook, arena);
    return target_check_ca_file(target, section, "https", error) &&
           target_check_destination(section, "url", error);
}

static bool connect_webhook(struct target *target, struct error *error)
{
    struct webhook *webhook = (struct webhook *)target;

    (void)error;
    webhook->multi = http_client_new(target->concurrency);
    webhook->posts = memory_new((size_t)target->concurrency * sizeof *webhook->posts);
    return true;
}

static const char *signature_header(struct webhook *webhook, const struct message *message,
                                    int64_t now_s, struct arena *arena)
{
    struct text header = TEXT("webhook-signature:");
    struct buffer *content = &webhook->scratch;

    content->size = 0;
    buffer_format(content, "%s.%" PRId64 ".", message->id.at, now_s);
    buffer_add(content, message->body);
    for (const struct text *key = webhook->keys; key < webhook->keys + 2; key++) {
        unsigned char digest[EVP_MAX_MD_SIZE];
        unsigned size = 0;
        if (key->at != NULL) {
            INVARIANT(HMAC(EVP_sha256(), key->at, (int)key->size, (unsigned char *)content->at,
                           content->size, digest, &size));
            header =
                arena_format(arena, "%s v1,%s", header.at, base64_encode(digest, size, arena).at);
        }
    }
    return header.at; /* libcurl leaves out a header that has no value. */
}

static void start(struct webhook *webhook, struct post *post)
{
    const struct message *message = post->message;
    int64_t storage[256], now_s = clock_wall_us() / 1000000;
    struct arena arena = arena_over(storage, sizeof storage);
    const char *headers[] = {
        arena_format(&arena, "Content-Type: %s", message->content_type).at,
        arena_format(&arena, "webhook-id: %s", message->id.at).at,
        arena_format(&arena, "webhook-timestamp: %" PRId64, now_s).at,
        arena_format(&arena, "Lapse-Event-Type: %s", message->type.at).at,
        signature_header(webhook, message, now_s, &arena),
        arena_format(&arena, "Authorization: %.*s", TEXT_ARGS(text_of(webhook->authorization))).at,
    };
    struct http_call_request request = {
        .url =
            message_destination(message, webhook->target.address, url_encode, &webhook->scratch).at,
        .headers = headers,
        .header_count = COUNT_OF(headers) - (webhook->authorization == NULL),
        .body = message->body,
        .timeout_ms = webhook->target.timeout_ms,
        .proxy = webhook->proxy,
        .ca_file = webhook->ca_file,
    };

    http_call_start(webhook->multi, &post->http, &request);
    arena_free(&arena);
}

static enum attempt_result result_of(int status)
{
    switch (status) {
    case 410:
        return ATTEMPT_GONE;
    case 413:
    case 422:
        return ATTEMPT_REJECTED;
    case 0:
    case 408:
    case 429:
    case 502:
    case 503:
    case 504:
        return ATTEMPT_UNAVAILABLE;
    default:
        return status / 100 == 2 ? ATTEMPT_DELIVERED : ATTEMPT_FAILED;
    }
}

/* The status, and what the receiver said of it. */
static struct text describe_refusal(struct webhook *webhook, const struct http_call *http)
{
    struct buffer *cause = &webhook->scratch;
    struct text reply = text_trim(buffer_text(&http->body));

    cause->size = 0;
    buffer_format(cause, "HTTP %d", http->status);
    if (http->status / 100 == 3) {
        buffer_add(cause, TEXT(": redirects are not followed"));
    } else if (reply.size > 0) {
        buffer_add(cause, TEXT(": "));
        excerpt_write(cause, ATTEMPT_ERROR_BYTES_MAX, reply, &webhook->hidden);
    }
    return buffer_text(cause);
}

static void finish(struct webhook *webhook, struct post *post)
{
    struct message *message = post->message;
    int status = post->http.status < 200 ? 0 : post->http.status;
    curl_off_t retry_after_s = 0;

    post->message = NULL;
    message->result = result_of(status);
    if (status == 0) {
        message_fail(message, message->result, "%s", post->http.error);
    } else if (message->result != ATTEMPT_DELIVERED) {
        curl_easy_getinfo(post->http.easy, CURLINFO_RETRY_AFTER, &retry_after_s);
        message->retry_after_ms = MIN(MAX(retry_after_s, 0), INT32_MAX) * SECOND_MS;
        struct text cause = describe_refusal(webhook, &post->http);
        message_fail(message, message->result, "%.*s", TEXT_ARGS(cause));
    }
}

/* A server reads "." and ".." as path segments, however they are escaped. */
static bool leaves_the_path(const struct target *target, const struct message *message)
{
    return text_choice(message->topic, (const char *[]){".", "..", NULL}) >= 0 &&
           strstr(target->url.path, "{topic}") != NULL;
}

static size_t finish_ended(struct webhook *webhook)
{
    size_t count = 0;
    int running;

    curl_multi_perform(webhook->multi, &running);
    for (struct http_call *ended; (ended = http_call_next_ended(webhook->multi)) != NULL; count++) {
        finish(webhook, OWNER_OF(ended, struct post, http));
    }
    return count;
}

static bool deliver(struct target *target, struct message **messages, size_t count,
                    struct error *error)
{
    struct webhook *webhook = (struct webhook *)target;
    struct post *post = webhook->posts;

    (void)error;
    for (size_t i = 0; i < count; i++) {
        if (leaves_the_path(target, messages[i])) {
            message_fail(messages[i], ATTEMPT_REJECTED, "its topic cannot stand in a URL's path");
        } else if (messages[i]->send_tag == 0) {
            while (post->message != NULL) {
                post++;
            }
            post->message = messages[i];
            messages[i]->send_tag = 1;
            start(webhook, post);
        }
    }
    if (finish_ended(webhook) == 0) {
        curl_multi_poll(webhook->multi, NULL, 0, POLL_MS, NULL);
        finish_ended(webhook);
    }
    return true;
}

static void disconnect(struct target *target)
{
    struct webhook *webhook = (struct webhook *)target;

    for (int64_t i = 0; i < target->concurrency; i++) {
        http_call_free(webhook->multi, &webhook->posts[i].http);
    }
    curl_multi_cleanup(webhook->multi);
    free(webhook->posts);
    buffer_free(&webhook->scratch);
}

const struct target_driver webhook_driver = {
    sizeof(struct webhook), settings, 16, configure, connect_webhook, deliver, disconnect, NULL,
};
