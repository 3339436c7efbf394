#include "cli/import/locations.h"

#include <inttypes.h>

#include "base/json_writer.h"
#include "cli/client/reading.h"
#include "cli/import/id_table.h"
#include "cli/import/stock_fields.h"
#include "core/txn/limits.h"
#include "core/txn/record.h"

/* What the table keeps of a SKU. */
enum {
    SUM_ON_HAND,
    SUM_PRICE,
    SUM_LACKS_PLACE,
    SUM_VALUE_COUNT
};

bool locations_start(struct locations *locations, struct intake *intake, struct error *error)
{
    struct invocation *invocation = intake->invocation;

    locations->intake = intake;
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        struct argument argument = invocation->arguments.at[i];
        if (strcmp(argument.flag->name, "--location") == 0) {
            *ARENA_PUSH(&invocation->arena, locations->wanted) =
                (struct wanted_location){.name = argument.value};
        }
    }
    return locations->wanted.count == 0 || locations_are_listed(locations) ||
           headings_fail_missing(&intake->headings.at[LOCATION], intake->titles, error);
}

void locations_free(struct locations *locations)
{
    spool_free(&locations->counts);
}

bool locations_are_listed(const struct locations *locations)
{
    const struct headings *headings = &locations->intake->headings;

    return headings_has(headings, LOCATION) || headings_has(headings, WAREHOUSE);
}

static void tally_place(const struct intake *intake, struct tally *tally)
{
    tally_add(tally, text_or(intake_value(intake, WAREHOUSE), intake_value(intake, LOCATION)),
              &intake->invocation->arena);
}

bool locations_admit(struct locations *locations)
{
    const struct intake *intake = locations->intake;
    bool is_wanted = locations->wanted.count == 0;

    for (size_t i = 0; i < locations->wanted.count; i++) {
        struct wanted_location *wanted = &locations->wanted.at[i];
        if (text_equal_caseless(wanted->name, intake_value(intake, LOCATION)) ||
            text_equal_caseless(wanted->name, intake_value(intake, WAREHOUSE))) {
            is_wanted = wanted->was_seen = true;
        }
    }
    if (!is_wanted) {
        tally_place(intake, &locations->skipped);
    }
    return is_wanted;
}

void locations_add(struct locations *locations, struct stock_count count)
{
    const struct intake *intake = locations->intake;
    char storage[256];
    struct buffer json = buffer_over(storage, sizeof storage);

    tally_place(intake, &locations->counted);
    json_open(&json, '{');
    json_integer(json_key(&json, "on_hand"), count.on_hand);
    json_integer(json_key(&json, "price"), count.price);
    json_string(json_key(&json, "name"), count.name);
    if (!intake_is_blank(intake, WAREHOUSE) || !intake_is_blank(intake, LOCATION)) {
        json_open(json_key(&json, "place"), '[');
        json_string(&json, count.sku);
        json_string(&json, intake_value(intake, WAREHOUSE));
        json_string(&json, intake_value(intake, LOCATION));
        json_close(&json, ']');
    }
    json_close(&json, '}');
    spool_add(&locations->counts, (struct spooled){count.row, count.sku, buffer_text(&json)});
    buffer_free(&json);
}

static void refuse(struct intake *intake, struct spooled entry, int64_t other_row, const char *why)
{
    intake_fault(intake, entry.row, "sku \"%.*s\" is also on row %" PRId64 ", %s",
                 TEXT_ARGS(entry.id), other_row, why);
}

/* A row with no place may be the sum of the others, so it is not added to them. */
static void add_to_sum(struct intake *intake, struct id_table *sums, struct spooled entry,
                       bool has_place)
{
    int64_t first_row = id_table_seek(sums, entry.id), *sum = sums->slot.values;
    int64_t price = reading_count(entry.body, "price");

    if (first_row == 0) {
        sums->slot.row = entry.row;
        sum[SUM_PRICE] = price;
        sum[SUM_LACKS_PLACE] = !has_place;
    } else if (!has_place || sum[SUM_LACKS_PLACE]) {
        refuse(intake, entry, first_row,
               "and one of them has no location: keep one, or fill it in");
    } else if (sum[SUM_PRICE] == ABSENT) {
        sum[SUM_PRICE] = price;
    } else if (price != ABSENT && price != sum[SUM_PRICE]) {
        refuse(intake, entry, first_row, "at another price: pass --location, or --column price=");
    }
    int64_t on_hand = sum[SUM_ON_HAND] + reading_count(entry.body, "on_hand");
    sum[SUM_ON_HAND] = MAX(MIN(on_hand, AMOUNT_MAX), -AMOUNT_MAX);
    id_table_save(sums);
}

static void add_all(struct locations *locations, struct id_table *sums)
{
    struct spool *counts = &locations->counts;
    struct id_table places = id_table_open(counts, counts->count, 0);
    struct spooled entry;

    for (spool_rewind(counts); spool_next(counts, &entry);) {
        struct text place = json_member(entry.body, "place");
        int64_t earlier_row = place.at ? id_table_claim(&places, place, entry.row) : 0;
        if (earlier_row != 0) {
            refuse(locations->intake, entry, earlier_row, "at the same location: keep one of them");
        } else {
            add_to_sum(locations->intake, sums, entry, place.at != NULL);
        }
    }
    id_table_close(&places);
}

static bool report(const struct locations *locations, struct error *error)
{
    if (locations->counted.values.count > 1) {
        tally_say(&locations->counted, "Rows added up, by location (--location chooses)");
    }
    if (locations->skipped.total > 0) {
        tally_say(&locations->skipped, "Rows left out, by location");
    }
    for (size_t i = 0; i < locations->wanted.count; i++) {
        if (!locations->wanted.at[i].was_seen) {
            return error_set(error, "no row has the location \"%s\". Nothing was changed",
                             locations->wanted.at[i].name.at);
        }
    }
    return true;
}

int locations_add_up(struct locations *locations, void *context,
                     void (*take)(void *context, struct stock_count sum), struct error *error)
{
    struct spool *counts = &locations->counts;
    struct spooled entry;

    if (!report(locations, error)) {
        return EXIT_USAGE;
    }
    struct id_table sums = id_table_open(counts, counts->count, SUM_VALUE_COUNT);
    add_all(locations, &sums);
    for (spool_rewind(counts); spool_next(counts, &entry);) {
        struct arena arena = {0};
        if (id_table_seek(&sums, entry.id) == entry.row) {
            take(context, (struct stock_count){
                              entry.row, entry.id, json_member_text(entry.body, "name", &arena),
                              sums.slot.values[SUM_ON_HAND], sums.slot.values[SUM_PRICE]});
        }
        arena_free(&arena);
    }
    id_table_close(&sums);
    return spool_is_sound(counts, error) ? EXIT_OK : EXIT_FAILED;
}
