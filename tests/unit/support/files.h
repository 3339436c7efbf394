/* Files for code that reads one by its path. None touches a disk. */
#ifndef LAPSE_SUPPORT_FILES_H
#define LAPSE_SUPPORT_FILES_H

#include <openssl/evp.h>

#include "base/text.h"

/* A file in memory, which lasts as long as the process. */
struct memory_file {
    int fd;
    char path[32];
};

/* Replace what it holds. A zeroed one is made first. Returns its path. */
const char *memory_file_write(struct memory_file *file, struct text bytes);

/* Make keys, and set $OUR_KEY, $OUR_CERTIFICATE, $THEIR_KEY and $THEIR_CERTIFICATE to the paths of
 * their PEM files. Returns their private key, which the caller frees. */
EVP_PKEY *make_key_files(void);

#endif
