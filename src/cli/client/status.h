/* How a command ends. The client's functions return these, and word all but EXIT_OK in an error. */
#ifndef LAPSE_CLI_CLIENT_STATUS_H
#define LAPSE_CLI_CLIENT_STATUS_H

#include "base/error.h"
#include "base/exit_status.h"

enum {
    EXIT_REFUSED = EXIT_USAGE + 1, /* By the rules: sold out, already paid, changed meanwhile. */
    EXIT_NOT_FOUND,
    EXIT_DENIED, /* The key is missing, wrong, or of too low a role. */
};

/* Word a failure, and give its status. */
#define FAIL(status, error, ...) (error_set(error, __VA_ARGS__), (status))

#endif
