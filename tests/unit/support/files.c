#include "support/files.h"

#include <openssl/pem.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/invariant.h"

const char *memory_file_write(struct memory_file *file, struct text bytes)
{
    if (file->path[0] == '\0') {
        file->fd = memfd_create("test", MFD_CLOEXEC);
        snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", file->fd);
    }
    INVARIANT(ftruncate(file->fd, 0) == 0);
    INVARIANT(pwrite(file->fd, bytes.at, bytes.size, 0) == (ssize_t)bytes.size);
    return file->path;
}

static void publish(const char *variable, BIO *pem)
{
    char *bytes = NULL;
    size_t size = (size_t)BIO_get_mem_data(pem, &bytes);
    struct memory_file file = {0};

    INVARIANT(size > 0 &&
              setenv(variable, memory_file_write(&file, (struct text){bytes, size}), 1) == 0);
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

EVP_PKEY *make_key_files(void)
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
    EVP_PKEY_free(ours);
    return theirs;
}
