#include "api/access.h"

#include <openssl/crypto.h>

#include "base/address.h"

const char *const access_role_names[] = {"none", "read", "write", "admin", NULL};

/* Listening on loopback keeps other machines out, but not a web page in a browser on this one. Such
 * a page sends a foreign Origin or, after DNS rebinding, a foreign Host. */
static enum outcome check_local(const struct credentials *credentials, struct verdict *verdict)
{
    struct text origin = credentials->origin;

    if (credentials->host.at != NULL && !address_names_loopback(credentials->host)) {
        verdict->advice =
            "Without an API key, this server answers only to a Host of localhost or a "
            "loopback address. Configure a key to use any other name.";
        return OUTCOME_FORBIDDEN;
    }
    if (origin.at != NULL &&
        !(text_take(&origin, TEXT("http://")) && text_equal_caseless(origin, credentials->host))) {
        verdict->advice = "Without an API key, this server refuses requests from another Origin.";
        return OUTCOME_FORBIDDEN;
    }
    return OUTCOME_OK;
}

enum outcome access_identify(const struct access *access, const struct credentials *credentials,
                             const struct key **key, struct verdict *verdict)
{
    *key = NULL;
    if (access->key_count == 0) {
        return check_local(credentials, verdict);
    }
    struct text secret = credentials->authorization;
    bool is_bearer = text_equal_caseless(text_split(&secret, ' '), TEXT("Bearer"));
    secret = text_trim(secret);
    if (!is_bearer || secret.size == 0 || secret.size > SECRET_BYTES_MAX) {
        return OUTCOME_UNAUTHORIZED;
    }
    /* Every byte of every key is compared, so the time tells nothing of a key's length, of how much
     * of it was guessed, or of which one matched. */
    char padded[SECRET_BYTES_MAX] = {0};
    memcpy(padded, secret.at, secret.size);
    for (size_t i = 0; i < access->key_count; i++) {
        if (CRYPTO_memcmp(padded, access->keys[i].secret, sizeof padded) == 0) {
            *key = &access->keys[i];
        }
    }
    return *key != NULL ? OUTCOME_OK : OUTCOME_UNAUTHORIZED;
}
