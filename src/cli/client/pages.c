#include "cli/client/pages.h"

#include <inttypes.h>

#include "base/url.h"
#include "cli/client/reply.h"

static const char *name_of_list(const struct pages *pages, struct arena *arena)
{
    struct text path = pages->path;

    if (pages->member != NULL) {
        return pages->member;
    }
    return strrchr(arena_copy(arena, text_split(&path, '?')).at, '/') + 1;
}

static int read_page(struct remote *remote, struct pages *pages, int64_t *wanted,
                     struct buffer *cursor, struct arena *arena, struct error *error)
{
    /* One more than is wanted shows whether there are more. */
    struct text path =
        arena_format(arena, "%.*slimit=%" PRId64 "&after=%.*s", TEXT_ARGS(pages->path),
                     MIN(*wanted, PAGE_RECORDS_MAX - 1) + 1, TEXT_ARGS(buffer_text(cursor)));
    struct reply reply;
    int status = remote_call(remote, "GET", path, TEXT_ABSENT, &reply, error);

    if (status != EXIT_OK) {
        return status;
    }
    struct text rest = json_member(reply.body, name_of_list(pages, arena)), record;
    if (rest.at == NULL) {
        return remote_status((struct reply){.status = reply.status}, error);
    }
    for (rest = reply_array(rest); !pages->has_more && json_next_element(&rest, &record);) {
        pages->has_more = (*wanted)-- == 0 || !pages->take(pages->context, record);
    }
    cursor->size = 0;
    url_encode(cursor, json_member_text(reply.body, "next", arena));
    return EXIT_OK;
}

int pages_read(struct remote *remote, struct pages *pages, struct error *error)
{
    struct buffer cursor = {0};
    int64_t wanted = pages->records_max;
    int status;

    do {
        struct arena arena = {0};
        status = read_page(remote, pages, &wanted, &cursor, &arena, error);
        arena_free(&arena);
    } while (status == EXIT_OK && cursor.size > 0 && !pages->has_more);
    buffer_free(&cursor);
    return status;
}
