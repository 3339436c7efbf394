/* What the command line can do, as data: `lapse GROUP ACTION [ARGUMENTS]`. Parsing, help and the
 * request that is sent all come from one row, so none can drift from the others. */
#ifndef LAPSE_CLI_CLIENT_ACTION_H
#define LAPSE_CLI_CLIENT_ACTION_H

#include "cli/client/remote.h"
#include "cli/client/view.h"

enum flag_kind {
    FLAG_TEXT, /* Sent as typed: the server judges states, durations and ids. */
    FLAG_SWITCH,
    FLAG_INTEGER,
    FLAG_MONEY,
    FLAG_TIME,
    FLAG_JSON,
    FLAG_NEW_ID, /* Made here if it is left out, so that the request is safe to repeat. */

    /* These may be given more than once. */
    FLAG_WORDS,      /* A,B */
    FLAG_LINES,      /* SKU=QUANTITY */
    FLAG_SALE_ITEMS, /* SKU=QUANTITY@PRICE */
    FLAG_PAIRS,
};

/* Arrays of flags, of actions and of groups each end with a zeroed element. */
struct flag {
    const char *name;  /* "--state"; or without the dashes, "SKU", for what is given by position. */
    const char *value; /* Its placeholder in the help. */
    const char *field; /* In the request: "{}" is the path's, and NULL is for the client itself. */
    enum flag_kind kind;
    bool is_required;
    const char *help;
    const char *variable; /* Where to look if it is not given. */
};

struct invocation;

struct action {
    const char *name; /* NULL if it is all that its group does. */
    const char *summary;
    int (*run)(struct invocation *); /* Returns the exit status. NULL if left out of the build. */
    const char *method, *path;
    const struct flag *flags, *more_flags;
    const char *example;
    const struct column *view; /* If not its group's. */
};

struct group {
    const char *name;
    const struct action *actions; /* The first is done when none is named. */
    const struct column *view;    /* NULL for a group that calls no server but its own. */
};

extern const struct group client_groups[];
extern const struct flag client_flags[]; /* Taken by every action that calls a server. */

#define FLAGS(...) ((const struct flag[]){__VA_ARGS__, {0}})

#endif
