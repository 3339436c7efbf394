#include "fuzz.h"

#include <openssl/pem.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "admin/aggregator.h"
#include "base/invariant.h"
#include "base/json_reader.h"
#include "base/log.h"

FUZZ_WRAP(aggregator_new);

/* The verifier's full-sized table would take most of the time of each input. */
struct aggregator *fake_aggregator_new(size_t names_in_memory_max)
{
    return real_aggregator_new(MIN(names_in_memory_max, 512));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static bool started;

    if (!started) {
        started = true;
        clearenv(); /* Settings come from there too. */
        log_configure(LOG_ERROR, LOG_TEXT);
        fuzz_start();
    }
    fuzz_one((struct text){(const char *)bytes, size});
    return 0;
}

struct text fuzz_take(struct text *rest, char separator)
{
    struct text taken = text_or(text_split(rest, separator), TEXT(""));

    *rest = text_or(*rest, TEXT(""));
    return taken;
}

const char *fuzz_write(struct fuzz_file *file, struct text bytes)
{
    if (file->path[0] == '\0') {
        file->fd = memfd_create("fuzz", MFD_CLOEXEC);
        snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->fd);
    }
    INVARIANT(ftruncate(file->fd, 0) == 0);
    INVARIANT(pwrite(file->fd, bytes.at, bytes.size, 0) == (ssize_t)bytes.size);
    return file->path;
}

void fuzz_check_json(struct text json)
{
    struct json_fault fault;
    struct text value;

    if (!json_check(json, &value, &fault) && strstr(fault.cause, "nest") == NULL) {
        fprintf(stderr, "%s at %zu of %.*s\n", fault.cause, fault.offset, TEXT_ARGS(json));
        abort();
    }
}

static void publish(const char *variable, BIO *pem)
{
    char *bytes = NULL;
    size_t size = (size_t)BIO_get_mem_data(pem, &bytes);
    struct fuzz_file file = {0};

    INVARIANT(size > 0 && setenv(variable, fuzz_write(&file, (struct text){bytes, size}), 1) == 0);
    BIO_ctrl(pem, BIO_CTRL_RESET, 0, NULL);
}

static void publish_certificate(const char *name, EVP_PKEY *key, BIO *pem)
{
    X509 *certificate = X509_new();

    X509_gmtime_adj(X509_getm_notBefore(certificate), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 86400);
    INVARIANT(X509_set_pubkey(certificate, key) && X509_sign(certificate, key, EVP_sha256()));
    PEM_write_bio_X509(pem, certificate);
    publish(name, pem);
    X509_free(certificate);
}

void fuzz_make_keys(void)
{
    EVP_PKEY *ours = EVP_RSA_gen(2048), *theirs = EVP_RSA_gen(2048);
    BIO *pem = BIO_new(BIO_s_mem());

    PEM_write_bio_PrivateKey(pem, ours, NULL, NULL, 0, NULL, NULL);
    publish("OUR_KEY", pem);
    publish_certificate("OUR_CERTIFICATE", ours, pem);
    publish_certificate("THEIR_CERTIFICATE", theirs, pem);
    PEM_write_bio_PUBKEY(pem, theirs);
    publish("THEIR_KEY", pem);
    BIO_free(pem);
    EVP_PKEY_free(theirs);
    EVP_PKEY_free(ours);
}
