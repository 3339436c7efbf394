/* The OpenSSL operations that providers need. Results are in the arena, each followed by a NUL. Bad
 * input gives an absent text, NULL or false. */
#ifndef LAPSE_PAYMENT_CRYPTO_H
#define LAPSE_PAYMENT_CRYPTO_H

#include <openssl/x509.h>

#include "base/arena.h"
#include "base/config/settings.h"

/* Cryptographically random. `digits` is even, and at most 64. */
struct text crypto_random_hex(size_t digits, struct arena *arena);

/* In lower-case hex. */
struct text crypto_md5(struct text data, struct arena *arena);
struct text crypto_hmac_sha256(struct text key, struct text data, struct arena *arena);

/* In constant time. */
bool crypto_equal(struct text a, struct text b);

/* RSA PKCS#1 v1.5 with SHA-256; the signature is in Base64. */
struct text crypto_sign(EVP_PKEY *key, struct text data, struct arena *arena);
bool crypto_verify(EVP_PKEY *key, struct text data, struct text signature, struct arena *arena);

/* Both take a key of 32 bytes and Base64. With GCM, the tag ends the ciphertext. */
struct text crypto_decrypt_gcm(struct text key, struct text nonce, struct text associated,
                               struct text base64, struct arena *arena);
struct text crypto_decrypt_ecb(struct text key, struct text base64, struct arena *arena);

/* These read the file that a section's setting names, and blame that setting if they fail. A key
 * is RSA, as PEM or as the bare Base64 that consoles hand out. The caller frees what they give. */
EVP_PKEY *crypto_read_private_key(const struct section *section, const char *setting,
                                  struct error *error);
EVP_PKEY *crypto_read_public_key(const struct section *section, const char *setting,
                                 struct error *error);
STACK_OF(X509) * crypto_read_certificates(const struct section *section, const char *setting,
                                          struct error *error);

/* The certificates in PEM text, which may be none, or the first of them. The caller frees them. */
STACK_OF(X509) * crypto_parse_certificates(struct text pem);
X509 *crypto_parse_certificate(struct text pem);

/* Whether the first of `chain` is in date and leads to one of `roots`, through any of the rest. */
bool crypto_chains_to(STACK_OF(X509) * chain, STACK_OF(X509) * roots);

#endif
