/* A list on the server, a record at a time, with one page in memory. */
#ifndef LAPSE_CLI_CLIENT_PAGES_H
#define LAPSE_CLI_CLIENT_PAGES_H

#include "cli/client/remote.h"

#define PAGE_RECORDS_MAX 1000

struct pages {
    struct text path; /* Ends with '?' or '&'. */
    int64_t records_max;
    bool (*take)(void *context, struct text record); /* False to stop. */
    void *context;
    const char *member; /* What the reply calls the list, if not the path's last segment. */

    bool has_more; /* On return: whether records were left unread. */
};

int pages_read(struct remote *remote, struct pages *pages, struct error *error);

#endif
