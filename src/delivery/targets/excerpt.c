#include "delivery/targets/excerpt.h"

#include "base/base64.h"
#include "base/url.h"

/* An echo may be cut short, or have some of its characters escaped. So any run of this many bytes
 * of a secret is hidden, as is the whole of a shorter secret. */
#define RUN_BYTES 8

void excerpt_hide(text_vector *secrets, struct text secret, struct arena *arena)
{
    if (secret.size > 0) {
        *ARENA_PUSH(arena, *secrets) = secret;
    }
}

/* A login is sent in Base64. A user without a password is itself a token. */
static void hide_login(text_vector *secrets, const struct url *url, struct arena *arena)
{
    struct text password = text_of(url->password);
    struct text login = arena_format(arena, "%s:%.*s", url->user, TEXT_ARGS(password));

    excerpt_hide(secrets, password.size > 0 ? password : text_of(url->user), arena);
    excerpt_hide(secrets, base64_encode((const unsigned char *)login.at, login.size, arena), arena);
}

/* Many receivers have a token in the path or the query, and nothing tells it from the rest. A short
 * part is left alone, or "?v=1" would hide every 1. */
static void hide_if_long(text_vector *secrets, const char *part, struct arena *arena)
{
    if (text_of(part).size >= RUN_BYTES) {
        excerpt_hide(secrets, text_of(part), arena);
    }
}

void excerpt_hide_url(text_vector *secrets, const char *address, struct arena *arena)
{
    struct url url;

    if (address == NULL || url_parse(text_of(address), &url, arena) != NULL) {
        return;
    }
    if (url.user != NULL) {
        hide_login(secrets, &url, arena);
    }
    hide_if_long(secrets, url.path, arena);
    hide_if_long(secrets, url.query, arena);
    for (size_t i = 0; i < url.options.count; i++) {
        hide_if_long(secrets, url.options.at[i].value, arena);
    }
}

void excerpt_hide_authorization(text_vector *secrets, const char *header, struct arena *arena)
{
    struct text rest = text_of(header), scheme = text_split(&rest, ' ');

    excerpt_hide(secrets, text_trim(text_or(rest, scheme)), arena);
    if (text_equal_caseless(scheme, TEXT("Basic"))) {
        struct text password = base64_decode(rest, arena);
        text_split(&password, ':');
        excerpt_hide(secrets, password, arena);
    }
}

/* How much of the start of `text` repeats a part of the secret; 0 if too little to matter. */
static size_t echo_size(struct text text, struct text secret)
{
    size_t size = 0;

    while (size < MIN(text.size, secret.size) &&
           memmem(secret.at, secret.size, text.at, size + 1) != NULL) {
        size++;
    }
    return size >= MIN(secret.size, RUN_BYTES) ? size : 0;
}

static bool is_control(struct text character)
{
    const unsigned char *bytes = (const unsigned char *)character.at;

    return bytes[0] < ' ' || bytes[0] == 0x7F || (bytes[0] == 0xC2 && bytes[1] < 0xA0);
}

/* Remove a secret or a character from the start of `line`, and return what to show for it. */
static struct text take_piece(struct text *line, const text_vector *secrets)
{
    struct text character = {line->at, text_character_size(*line)};
    size_t hidden = 0;

    for (size_t i = 0; i < secrets->count; i++) {
        size_t size = echo_size(*line, secrets->at[i]);
        hidden = MAX(hidden, size);
    }
    if (hidden > 0) {
        *line = text_after(*line, hidden);
        return TEXT("[hidden]");
    }
    if (character.size == 0) {
        *line = text_after(*line, 1);
        return TEXT("\xEF\xBF\xBD"); /* The replacement character. */
    }
    *line = text_after(*line, character.size);
    return is_control(character) ? TEXT(" ") : character;
}

void excerpt_write(struct buffer *out, size_t bytes_max, struct text reply,
                   const text_vector *secrets)
{
    reply = text_trim(reply);
    struct text line = text_split(&reply, '\n');

    for (line = text_trim(text_split(&line, '\r')); line.size > 0;) {
        struct text piece = take_piece(&line, secrets);
        if (out->size + piece.size > bytes_max) {
            return;
        }
        buffer_add(out, piece);
    }
}
