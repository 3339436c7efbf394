#include "admin/verify.h"

#include <inttypes.h>

#include "admin/checks.h"
#include "admin/walk.h"
#include "core/kinds.h"

#define FACTS_IN_MEMORY_MAX   65536
#define DIFFERENCES_SHOWN_MAX 100 /* In each namespace; the rest are only counted. */

struct verifier {
    struct walker walker;
    struct checker checker;
    struct text space;
    FILE *report;
    struct buffer line;
    int64_t records, newer_records, differences;
};

static void report_line(struct verifier *verifier)
{
    if (verifier->differences++ < DIFFERENCES_SHOWN_MAX) {
        fprintf(verifier->report, "%.*s: %.*s\n", TEXT_ARGS(verifier->space),
                TEXT_ARGS(buffer_text(&verifier->line)));
    }
    verifier->line.size = 0;
}

/* `flaw` may be NULL, and `id` absent. */
static void report_flaw(struct verifier *verifier, const char *what, struct text id,
                        const char *flaw)
{
    if (flaw == NULL) {
        return;
    }
    buffer_format(&verifier->line, "%s ", what);
    if (id.at != NULL) {
        fact_quote(&verifier->line, id);
        buffer_add_byte(&verifier->line, ' ');
    }
    buffer_add(&verifier->line, text_of(flaw));
    report_line(verifier);
}

static bool read_head(struct walker *walker, struct text space, struct store_head head,
                      struct error *error)
{
    struct verifier *verifier = OWNER_OF(walker, struct verifier, walker);

    (void)space;
    if (head.value.at == NULL) {
        return error_set(error, "the store's head is missing");
    }
    if (!format_read_head(head.value, &verifier->checker.head, error)) {
        return false;
    }
    report_flaw(verifier, "the head", TEXT_ABSENT, checker_head(&verifier->checker));
    return true;
}

static bool read_row(struct walker *walker, struct row row, struct error *error)
{
    struct verifier *verifier = OWNER_OF(walker, struct verifier, walker);
    const struct kind *kind = kind_of_key(row.key);

    verifier->records++;
    if (kind == NULL && verifier->checker.head.letters & letter_bit(row.key.at[0])) {
        verifier->newer_records++;
        return true;
    }
    if (kind == NULL) {
        report_flaw(verifier, "the key", row.key, "is of no known kind");
        return true;
    }
    int64_t storage[512];
    struct arena arena = arena_over(storage, sizeof storage);
    struct record *record = record_new(&arena, kind, format_id_of_key(row.key));
    record->loaded = record->exists = true;
    report_flaw(verifier, kind->name, record->id,
                format_read(row.value, record, &arena, error)
                    ? checker_record(&verifier->checker, record, &arena)
                    : "cannot be decoded");
    arena_free(&arena);
    return true;
}

static void read_aggregate(void *context, const struct aggregate *aggregate)
{
    struct verifier *verifier = context;

    if (fact_explain(aggregate, &verifier->line)) {
        report_line(verifier);
    }
}

static bool verify_space(struct store *store, struct text space, FILE *report, int64_t *differences,
                         struct error *error)
{
    struct verifier verifier = {{read_head, read_row},
                                {.aggregator = aggregator_new(FACTS_IN_MEMORY_MAX)},
                                space,
                                .report = report};
    bool finished =
        walk_space(store, space, &verifier.walker, error) &&
        aggregator_finish(verifier.checker.aggregator, read_aggregate, &verifier, error);

    if (finished && verifier.newer_records > 0) {
        fprintf(report,
                "%.*s: %" PRId64
                " of the records are of a newer lapse's kinds, and were not checked\n",
                TEXT_ARGS(space), verifier.newer_records);
    }
    if (finished) {
        report_flaw(&verifier, "the head", TEXT_ABSENT, checker_end(&verifier.checker));
        fprintf(report, "%.*s: %" PRId64 " records, %" PRId64 " difference%s\n", TEXT_ARGS(space),
                verifier.records, verifier.differences, verifier.differences == 1 ? "" : "s");
    }
    *differences += verifier.differences;
    aggregator_free(verifier.checker.aggregator);
    buffer_free(&verifier.checker.scratch);
    buffer_free(&verifier.line);
    return finished;
}

bool verify_spaces(struct store *store, const text_vector *spaces, FILE *report,
                   struct error *error)
{
    int64_t differences = 0;
    bool finished = spaces->count > 0 || error_set(error, "the store is empty");

    for (size_t i = 0; i < spaces->count && finished; i++) {
        finished = verify_space(store, spaces->at[i], report, &differences, error);
    }
    return finished && (differences == 0 || error_set(error, "the store disagrees with itself"));
}

bool verify_store(struct store *store, FILE *report, struct error *error)
{
    struct arena arena = {0};
    text_vector spaces = {0};
    bool sound = store->driver->spaces(store, &spaces, &arena, error) &&
                 verify_spaces(store, &spaces, report, error);

    arena_free(&arena);
    return sound;
}
