/* How a command ends. */
#ifndef LAPSE_BASE_EXIT_STATUS_H
#define LAPSE_BASE_EXIT_STATUS_H

enum exit_status {
    EXIT_GO_ON = -1, /* Not a status: there is more to do. */
    EXIT_OK,
    EXIT_FAILED,
    EXIT_USAGE, /* The flags, variables or file are wrong: trying again will not help. */
};

#endif
