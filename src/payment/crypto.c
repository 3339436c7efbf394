#include "payment/crypto.h"

#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/rand.h>

#include "base/base64.h"
#include "base/buffer.h"
#include "base/invariant.h"

#define KEY_FILE_BYTES_MAX (256 * KIB)
#define GCM_TAG_BYTES      16

static const unsigned char *bytes_of(struct text text)
{
    return (const unsigned char *)(text.at ? text.at : "");
}

static struct text hex_of(const unsigned char *bytes, size_t size, struct arena *arena)
{
    struct buffer hex = {0};

    buffer_add_hex_bytes(&hex, (struct text){(const char *)bytes, size});
    return buffer_move(&hex, arena);
}

struct text crypto_random_hex(size_t digits, struct arena *arena)
{
    unsigned char bytes[32];

    INVARIANT(digits <= 2 * sizeof bytes && RAND_bytes(bytes, (int)digits / 2) == 1);
    return hex_of(bytes, digits / 2, arena);
}

struct text crypto_md5(struct text data, struct arena *arena)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;

    INVARIANT(EVP_Digest(bytes_of(data), data.size, digest, &size, EVP_md5(), NULL) == 1);
    return hex_of(digest, size, arena);
}

struct text crypto_hmac_sha256(struct text key, struct text data, struct arena *arena)
{
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned size = 0;

    INVARIANT(HMAC(EVP_sha256(), key.at, (int)key.size, bytes_of(data), data.size, digest, &size));
    return hex_of(digest, size, arena);
}

bool crypto_equal(struct text a, struct text b)
{
    return a.size == b.size && CRYPTO_memcmp(bytes_of(a), bytes_of(b), a.size) == 0;
}

struct text crypto_sign(EVP_PKEY *key, struct text data, struct arena *arena)
{
    size_t size = (size_t)EVP_PKEY_size(key);
    unsigned char *signature = arena_alloc(arena, size);
    EVP_MD_CTX *context = EVP_MD_CTX_new();

    INVARIANT(EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
              EVP_DigestSign(context, signature, &size, bytes_of(data), data.size) == 1);
    EVP_MD_CTX_free(context);
    return base64_encode(signature, size, arena);
}

bool crypto_verify(EVP_PKEY *key, struct text data, struct text signature, struct arena *arena)
{
    struct text bytes = base64_decode(signature, arena);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool ok =
        EVP_DigestVerifyInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
        EVP_DigestVerify(context, bytes_of(bytes), bytes.size, bytes_of(data), data.size) == 1;

    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return ok;
}

/* Run a cipher that is set up, and free it. */
static struct text finish_decrypting(EVP_CIPHER_CTX *context, bool ready, struct text sealed,
                                     struct arena *arena)
{
    unsigned char *plain = arena_alloc(arena, sealed.size + EVP_MAX_BLOCK_LENGTH);
    int size = 0, last_size = 0;
    bool ok = ready &&
              EVP_DecryptUpdate(context, plain, &size, bytes_of(sealed), (int)sealed.size) == 1 &&
              EVP_DecryptFinal_ex(context, plain + size, &last_size) == 1;

    EVP_CIPHER_CTX_free(context);
    ERR_clear_error();
    return ok ? arena_copy(arena,
                           (struct text){(const char *)plain, (size_t)size + (size_t)last_size})
              : TEXT_ABSENT;
}

struct text crypto_decrypt_gcm(struct text key, struct text nonce, struct text associated,
                               struct text base64, struct arena *arena)
{
    struct text sealed = base64_decode(base64, arena);
    int ignored;

    if (key.size != 32 || nonce.size != 12 || sealed.size < GCM_TAG_BYTES) {
        return TEXT_ABSENT;
    }
    sealed.size -= GCM_TAG_BYTES;
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    bool ready =
        EVP_DecryptInit_ex(context, EVP_aes_256_gcm(), NULL, bytes_of(key), bytes_of(nonce)) == 1 &&
        EVP_CIPHER_CTX_ctrl(context, EVP_CTRL_AEAD_SET_TAG, GCM_TAG_BYTES,
                            (char *)sealed.at + sealed.size) == 1 &&
        EVP_DecryptUpdate(context, NULL, &ignored, bytes_of(associated), (int)associated.size) == 1;
    return finish_decrypting(context, ready, sealed, arena);
}

struct text crypto_decrypt_ecb(struct text key, struct text base64, struct arena *arena)
{
    EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
    bool ready = key.size == 32 &&
                 EVP_DecryptInit_ex(context, EVP_aes_256_ecb(), NULL, bytes_of(key), NULL) == 1;

    return finish_decrypting(context, ready, base64_decode(base64, arena), arena);
}

static struct text read_file(const struct section *section, const char *setting,
                             struct arena *arena)
{
    char *bytes = arena_alloc(arena, KEY_FILE_BYTES_MAX);
    BIO *file = BIO_new_file(section_find(section, setting)->value, "rb");
    int size = file ? BIO_read(file, bytes, KEY_FILE_BYTES_MAX) : 0;
    struct text text = {bytes, (size_t)MAX(size, 0)};

    BIO_free(file);
    text_take(&text, TEXT("\xEF\xBB\xBF"));
    return text;
}

static BIO *reader_of(struct text text)
{
    return BIO_new_mem_buf(bytes_of(text), (int)text.size);
}

static EVP_PKEY *read_key(const struct section *section, const char *setting, bool is_private,
                          struct error *error)
{
    struct arena arena = {0};
    struct text text = read_file(section, setting, &arena);
    EVP_PKEY *key;

    if (memmem(text.at, text.size, "-----BEGIN", 10) != NULL) {
        BIO *pem = reader_of(text);
        /* With an empty passphrase, OpenSSL does not ask for one at the terminal. */
        key = (is_private ? PEM_read_bio_PrivateKey : PEM_read_bio_PUBKEY)(pem, NULL, NULL, "");
        BIO_free(pem);
    } else {
        struct text der = base64_decode(text, &arena);
        const unsigned char *at = bytes_of(der);
        key = (is_private ? d2i_AutoPrivateKey : d2i_PUBKEY)(NULL, &at, (long)der.size);
    }
    arena_free(&arena);
    ERR_clear_error();
    if (key != NULL && EVP_PKEY_base_id(key) == EVP_PKEY_RSA && EVP_PKEY_bits(key) >= 2048) {
        return key;
    }
    EVP_PKEY_free(key);
    error_set(error,
              "must name a file with an RSA %s key of at least 2048 bits, as PEM or Base64%s",
              is_private ? "private" : "public", is_private ? ", without a passphrase" : "");
    settings_blame(section, setting, error->message, error);
    return NULL;
}

EVP_PKEY *crypto_read_private_key(const struct section *section, const char *setting,
                                  struct error *error)
{
    return read_key(section, setting, true, error);
}

EVP_PKEY *crypto_read_public_key(const struct section *section, const char *setting,
                                 struct error *error)
{
    return read_key(section, setting, false, error);
}

STACK_OF(X509) * crypto_read_certificates(const struct section *section, const char *setting,
                                          struct error *error)
{
    struct arena arena = {0};
    STACK_OF(X509) *certificates = crypto_parse_certificates(read_file(section, setting, &arena));

    arena_free(&arena);
    if (sk_X509_num(certificates) > 0) {
        return certificates;
    }
    sk_X509_free(certificates);
    settings_blame(section, setting, "must name a file with a certificate, as PEM", error);
    return NULL;
}

STACK_OF(X509) * crypto_parse_certificates(struct text pem)
{
    BIO *reader = reader_of(pem);
    STACK_OF(X509) *certificates = sk_X509_new_null();

    for (X509 *one; (one = PEM_read_bio_X509(reader, NULL, NULL, "")) != NULL;) {
        sk_X509_push(certificates, one);
    }
    BIO_free(reader);
    ERR_clear_error();
    return certificates;
}

X509 *crypto_parse_certificate(struct text pem)
{
    STACK_OF(X509) *certificates = crypto_parse_certificates(pem);
    X509 *first = sk_X509_shift(certificates);

    sk_X509_pop_free(certificates, X509_free);
    return first;
}

bool crypto_chains_to(STACK_OF(X509) * chain, STACK_OF(X509) * roots)
{
    X509_STORE_CTX *context = X509_STORE_CTX_new();

    INVARIANT(X509_STORE_CTX_init(context, NULL, sk_X509_value(chain, 0), chain) == 1);
    X509_STORE_CTX_set0_trusted_stack(context, roots);
    bool ok = X509_verify_cert(context) == 1;
    X509_STORE_CTX_free(context);
    ERR_clear_error();
    return ok;
}
