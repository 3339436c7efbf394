/* lapse stock|orders|payments|refunds export: CSV for Excel, in UTF-8 with a byte order mark. */
#include <csv.h>
#include <stdio.h>
#include <unistd.h>

#include "api/routes.h"
#include "base/json_reader.h"
#include "base/timestamp.h"
#include "cli/client/cell.h"
#include "cli/client/compose.h"
#include "cli/client/local_time.h"
#include "cli/client/pages.h"
#include "cli/client/run.h"
#include "cli/client/terminal.h"

struct exporting {
    struct table table;
    struct progress progress;
    bool zone_is_named;
};

static void write_headings(const struct column *view)
{
    fputs("\uFEFF", stdout);
    for (const struct column *column = view; column->member && !column->view; column++) {
        printf("%s%s", column == view ? "" : ",", column->member);
    }
    fputs("\r\n", stdout);
}

/* RFC 3339 with milliseconds: as the API gives it, in UTC, unless a zone was named. */
static struct text time_of(const struct exporting *exporting, struct text time, struct arena *arena)
{
    struct buffer out = {0};
    int64_t time_ms;

    if (!exporting->zone_is_named || time.at == NULL || timestamp_parse(time, &time_ms) != NULL) {
        return time;
    }
    local_time_write_exact(&out, time_ms);
    return buffer_move(&out, arena);
}

static void write_cell(const struct exporting *exporting, const struct column *column,
                       struct text record, struct arena *arena)
{
    struct text text =
        column->look == LOOK_TIME
            ? time_of(exporting, json_member_text(record, column->member, arena), arena)
            : view_cell(column, record, exporting->table.currency, arena);

    if (column->look != LOOK_COUNT && column->look != LOOK_MONEY) {
        text = cell_escape(text, arena);
    }
    if (text.size > 0) {
        csv_fwrite(stdout, text.at, text.size);
    }
}

/* The headings wait for the first reply, so that a failure to connect writes nothing. */
static bool write_row(void *context, struct text record)
{
    struct exporting *exporting = context;
    const struct column *view = exporting->table.view;
    struct arena arena = {0};

    if (exporting->table.count++ == 0) {
        write_headings(view);
    }
    for (const struct column *column = view; column->member && !column->view; column++) {
        fputs(column == view ? "" : ",", stdout);
        write_cell(exporting, column, record, &arena);
    }
    fputs("\r\n", stdout);
    arena_free(&arena);
    if (exporting->progress.doing != NULL) {
        progress_add(&exporting->progress, 1);
    }
    return !ferror(stdout);
}

int run_export(struct invocation *invocation)
{
    struct exporting exporting = {invocation_table(invocation),
                                  {.doing = isatty(STDOUT_FILENO) ? NULL : "Exporting"},
                                  invocation_has(invocation, "--timezone")};
    struct pages pages = {.member = invocation->action->route->plural,
                          .records_max = INT64_MAX,
                          .take = write_row,
                          .context = &exporting};
    struct text body;

    if (exporting.table.as_json) {
        return run_list(invocation);
    }
    if (!compose_request(invocation, &pages.path, &body)) {
        return EXIT_USAGE;
    }
    int status = pages_read(&invocation->remote, &pages, &invocation->error);
    if (status == EXIT_OK && exporting.table.count == 0) {
        write_headings(exporting.table.view);
    }
    progress_clear();
    return status;
}
