/* `lapse stock import` and `lapse orders import`, as far as the requests that they would send, each
 * of which must be JSON. The first line picks the command, and the rest is the file. */
#include "cli/commands.h"
#include "cli/import/bulk.h"
#include "fuzz.h"
#include "support/files.h"

#define FLAGS_MAX 7

static const struct variant {
    const char *name, *group, *flags[FLAGS_MAX];
} variants[] = {
    {"stock", "stock", {NULL}},
    {"stock gbk", "stock", {"--encoding", "gbk", "--money", "major"}},
    {"stock utf-16", "stock", {"--encoding", "utf-16", "--decimal", "comma"}},
    {"orders", "orders", {"--timezone", "+08:00"}},
    {"orders unpaid",
     "orders",
     {"--timezone", "+08:00", "--state", "new,0", "--dates", "day-first"}},
    {"orders placed",
     "orders",
     {"--timezone", "+08:00", "--expires-in", "15m", "--money", "minor"}},
};

FUZZ_WRAP(bulk_send);

int fake_bulk_send(struct remote *remote, struct spool *spool, struct bulk bulk,
                   struct error *error)
{
    bool is_read = strcmp(bulk.method, "GET") == 0;

    (void)remote, (void)error;
    spool_rewind(spool);
    for (struct spool_entry entry; spool_next(spool, &entry);) {
        INVARIANT(entry.id.size > 0 && text_is_utf8(entry.id));
        if (!is_read) {
            fuzz_check_json(entry.body);
        }
        bulk.on_reply(bulk.context, entry, (struct reply){.status = 200, .body = TEXT("{}")});
    }
    return EXIT_OK;
}

void fuzz_start(void)
{
}

static void import(const struct variant *variant, const char *path)
{
    char *argv[3 + FLAGS_MAX] = {(char *)variant->group, "import", (char *)path};
    int argc = 3;

    for (const char *const *flag = variant->flags; *flag != NULL; flag++) {
        argv[argc++] = (char *)*flag;
    }
    int status = command_run(argc, argv);
    INVARIANT(status == EXIT_OK || status == EXIT_USAGE || status == EXIT_NOT_FOUND);
}

void fuzz_one(struct text input)
{
    static struct memory_file file;
    struct text name = fuzz_take(&input, '\n');

    for (size_t i = 0; i < COUNT_OF(variants); i++) {
        if (text_equal(name, text_of(variants[i].name))) {
            import(&variants[i], memory_file_write(&file, input));
        }
    }
}
