#include "admin/audit.h"

#include <inttypes.h>

#include "admin/claims.h"
#include "admin/walk.h"
#include "core/kinds.h"

#define ACCOUNTS_IN_MEMORY_MAX 65536
#define DIFFERENCES_SHOWN_MAX  100 /* In each namespace; the rest are only counted. */

struct audit {
    struct walker walker;
    struct journal journal;
    struct text space;
    FILE *report;
    struct buffer line;
    int64_t records, differences;
};

static void report_line(struct audit *audit)
{
    if (audit->differences++ < DIFFERENCES_SHOWN_MAX) {
        fprintf(audit->report, "%.*s: %.*s\n", TEXT_ARGS(audit->space),
                TEXT_ARGS(buffer_text(&audit->line)));
    }
    audit->line.size = 0;
}

/* `flaw` may be NULL, and `id` absent. */
static void report_flaw(struct audit *audit, const char *what, struct text id, const char *flaw)
{
    if (flaw == NULL) {
        return;
    }
    buffer_format(&audit->line, "%s ", what);
    if (id.at != NULL) {
        fact_quote(&audit->line, id);
        buffer_add_byte(&audit->line, ' ');
    }
    buffer_add(&audit->line, text_of(flaw));
    report_line(audit);
}

static bool read_head(struct walker *walker, struct text space, struct store_head head,
                      struct error *error)
{
    struct audit *audit = OWNER_OF(walker, struct audit, walker);

    (void)space;
    if (head.value.at == NULL) {
        return error_set(error, "the store's head is missing");
    }
    if (!format_read_head(head.value, &audit->journal.head, error)) {
        return false;
    }
    report_flaw(audit, "the head", TEXT_ABSENT, claims_of_head(&audit->journal));
    return true;
}

static bool read_row(struct walker *walker, struct row row, struct error *error)
{
    struct audit *audit = OWNER_OF(walker, struct audit, walker);
    const struct kind *kind = kind_of_key(row.key);

    audit->records++;
    if (kind == NULL) {
        report_flaw(audit, "the key", row.key, "is of no known kind");
        return true;
    }
    int64_t storage[512];
    struct arena arena = arena_over(storage, sizeof storage);
    struct record *record = record_new(&arena, kind, format_id_of_key(row.key));
    record->loaded = record->exists = true;
    report_flaw(audit, kind->name, record->id,
                format_read(row.value, record, &arena, error)
                    ? claims_of_record(&audit->journal, record, &arena)
                    : "cannot be decoded");
    arena_free(&arena);
    return true;
}

static void read_account(void *context, const struct aggregate *aggregate)
{
    struct audit *audit = context;

    if (fact_explain(aggregate, &audit->line)) {
        report_line(audit);
    }
}

static bool audit_space(struct store *store, struct text space, FILE *report, int64_t *differences,
                        struct error *error)
{
    struct audit audit = {{read_head, read_row},
                          {.aggregator = aggregator_new(ACCOUNTS_IN_MEMORY_MAX)},
                          space,
                          .report = report};
    bool finished = walk_space(store, space, &audit.walker, error) &&
                    aggregator_finish(audit.journal.aggregator, read_account, &audit, error);

    if (finished) {
        report_flaw(&audit, "the head", TEXT_ABSENT, claims_check_end(&audit.journal));
        fprintf(report, "%.*s: %" PRId64 " records, %" PRId64 " difference%s\n", TEXT_ARGS(space),
                audit.records, audit.differences, audit.differences == 1 ? "" : "s");
    }
    *differences += audit.differences;
    aggregator_free(audit.journal.aggregator);
    buffer_free(&audit.journal.scratch);
    buffer_free(&audit.line);
    return finished;
}

bool audit_spaces(struct store *store, const text_vector *spaces, FILE *report, struct error *error)
{
    int64_t differences = 0;
    bool finished = spaces->count > 0 || error_set(error, "the store is empty");

    for (size_t i = 0; i < spaces->count && finished; i++) {
        finished = audit_space(store, spaces->at[i], report, &differences, error);
    }
    return finished && (differences == 0 || error_set(error, "the store disagrees with itself"));
}

bool audit_store(struct store *store, FILE *report, struct error *error)
{
    struct arena arena = {0};
    text_vector spaces = {0};
    bool sound = store->driver->spaces(store, &spaces, &arena, error) &&
                 audit_spaces(store, &spaces, report, error);

    arena_free(&arena);
    return sound;
}
