/* The configuration file, with the URLs, SQL statements and keys in it. A refusal must give a
 * cause. No name is looked up, and the only files are the target's own. */
#include "server/config.h"

#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <unistd.h>

#include "fuzz.h"
#include "support/files.h"

FUZZ_WRAP(getaddrinfo);
FUZZ_WRAP(access);

int fake_getaddrinfo(const char *host, const char *port, const struct addrinfo *hints,
                     struct addrinfo **found)
{
    struct addrinfo numeric = *hints;

    numeric.ai_flags |= AI_NUMERICHOST;
    return real_getaddrinfo(host, port, &numeric, found);
}

/* Every setting that names a file passes through here before the file is opened. */
int fake_access(const char *path, int mode)
{
    for (char **variable = environ; *variable != NULL; variable++) {
        if (strcmp(strchr(*variable, '=') + 1, path) == 0) {
            return real_access(path, mode);
        }
    }
    errno = ENOENT;
    return -1;
}

void fuzz_start(void)
{
    EVP_PKEY_free(make_key_files());
}

void fuzz_one(struct text input)
{
    static struct memory_file file;
    struct entry flag = {"config", memory_file_write(&file, input), "--config"};
    struct error error = {""};
    struct config config;

    if (config_load(&config, &flag, 1, &error)) {
        INVARIANT(config.spaces.count > 0);
        INVARIANT(config.keys.count > 0 || address_is_loopback(&config.api.http.address));
    } else {
        INVARIANT(error.message[0] != '\0');
    }
    config_free(&config);
}
