#include "cli/import/locations.h"

#include <inttypes.h>

#include "base/json_writer.h"
#include "cli/client/reply.h"
#include "cli/import/id_table.h"
#include "cli/import/stock_fields.h"
#include "core/txn/limits.h"
#include "core/txn/record.h"

/* What the table keeps of a SKU. */
enum {
    SUM_ON_HAND,
    SUM_PRICE,
    SUM_CURRENCY,
    SUM_TRACKED,
    SUM_LACKS_PLACE,
    SUM_VALUE_COUNT
};

bool locations_start(struct locations *locations, struct row_reader *reader, struct error *error)
{
    struct invocation *invocation = reader->invocation;

    locations->reader = reader;
    for (size_t i = 0; i < invocation->arguments.count; i++) {
        struct argument argument = invocation->arguments.at[i];
        if (strcmp(argument.flag->name, "--location") == 0) {
            *ARENA_PUSH(&invocation->arena, locations->wanted) =
                (struct wanted_location){.name = argument.value};
        }
    }
    return locations->wanted.count == 0 || locations_are_listed(locations) ||
           headings_fail_missing(&reader->headings.at[LOCATION], reader->titles, error);
}

void locations_free(struct locations *locations)
{
    spool_free(&locations->counts);
}

bool locations_are_listed(const struct locations *locations)
{
    const struct headings *headings = &locations->reader->headings;

    return headings_has(headings, LOCATION) || headings_has(headings, WAREHOUSE);
}

static void count_place(const struct row_reader *reader, struct value_counts *counts)
{
    value_counts_add(counts, text_or(row_value(reader, WAREHOUSE), row_value(reader, LOCATION)),
                     &reader->invocation->arena);
}

bool locations_admit(struct locations *locations)
{
    const struct row_reader *reader = locations->reader;
    bool is_wanted = locations->wanted.count == 0;

    for (size_t i = 0; i < locations->wanted.count; i++) {
        struct wanted_location *wanted = &locations->wanted.at[i];
        if (text_equal_caseless(wanted->name, row_value(reader, LOCATION)) ||
            text_equal_caseless(wanted->name, row_value(reader, WAREHOUSE))) {
            is_wanted = wanted->was_seen = true;
        }
    }
    if (!is_wanted) {
        count_place(reader, &locations->skipped);
    }
    return is_wanted;
}

void locations_add(struct locations *locations, struct stock_count count)
{
    const struct row_reader *reader = locations->reader;
    char storage[256];
    struct buffer json = buffer_over(storage, sizeof storage);

    count_place(reader, &locations->counted);
    json_open(&json, '{');
    json_integer(json_key(&json, "on_hand"), count.on_hand);
    json_integer(json_key(&json, "price"), count.price);
    json_string(json_key(&json, "name"), count.name);
    json_integer(json_key(&json, "currency"),
                 count.currency.at ? id_table_pack(count.currency) : ABSENT);
    json_integer(json_key(&json, "tracked"), count.tracked);
    if (!row_is_blank(reader, WAREHOUSE) || !row_is_blank(reader, LOCATION)) {
        json_open(json_key(&json, "place"), '[');
        json_string(&json, count.sku);
        json_string(&json, row_value(reader, WAREHOUSE));
        json_string(&json, row_value(reader, LOCATION));
        json_close(&json, ']');
    }
    json_close(&json, '}');
    spool_add(&locations->counts, (struct spool_entry){count.row, count.sku, buffer_text(&json)});
    buffer_free(&json);
}

static void refuse(struct row_reader *reader, struct spool_entry entry, int64_t other_row,
                   const char *why)
{
    row_reader_error(reader, entry.row, "sku \"%.*s\" is also on row %" PRId64 ", %s",
                     TEXT_ARGS(entry.id), other_row, why);
}

/* Keep a value that any of a SKU's rows may have. False if it differs from an earlier row's. */
static bool agrees(int64_t *kept, struct spool_entry entry, const char *member)
{
    int64_t value = reply_integer(entry.body, member);

    *kept = number_or(*kept, value);
    return value == ABSENT || value == *kept;
}

/* A row with no place may be the sum of the others, so it is not added to them. */
static void add_to_sum(struct row_reader *reader, struct id_table *sums, struct spool_entry entry,
                       bool has_place)
{
    int64_t first_row = id_table_seek(sums, entry.id), *sum = sums->slot.values;

    if (first_row == 0) {
        sums->slot.row = entry.row;
        sum[SUM_PRICE] = reply_integer(entry.body, "price");
        sum[SUM_CURRENCY] = reply_integer(entry.body, "currency");
        sum[SUM_TRACKED] = reply_integer(entry.body, "tracked");
        sum[SUM_LACKS_PLACE] = !has_place;
    } else if (!has_place || sum[SUM_LACKS_PLACE]) {
        refuse(reader, entry, first_row,
               "and one of them has no location: keep one, or fill it in");
    } else if (!agrees(&sum[SUM_PRICE], entry, "price")) {
        refuse(reader, entry, first_row, "at another price: pass --location, or --column price=");
    } else if (!agrees(&sum[SUM_CURRENCY], entry, "currency")) {
        refuse(reader, entry, first_row, "in another currency: pass --location");
    } else if (!agrees(&sum[SUM_TRACKED], entry, "tracked")) {
        refuse(reader, entry, first_row,
               "and only one is tracked: pass --location, or --column tracked=");
    }
    int64_t on_hand = sum[SUM_ON_HAND] + reply_integer(entry.body, "on_hand");
    sum[SUM_ON_HAND] = MAX(MIN(on_hand, AMOUNT_MAX), -AMOUNT_MAX);
    id_table_save(sums);
}

static void add_all(struct locations *locations, struct id_table *sums)
{
    struct spool *counts = &locations->counts;
    struct id_table places = id_table_open(counts, counts->count, 0);
    struct spool_entry entry;

    for (spool_rewind(counts); spool_next(counts, &entry);) {
        struct text place = json_member(entry.body, "place");
        int64_t earlier_row = place.at ? id_table_claim(&places, place, entry.row) : 0;
        if (earlier_row != 0) {
            refuse(locations->reader, entry, earlier_row, "at the same location: keep one of them");
        } else {
            add_to_sum(locations->reader, sums, entry, place.at != NULL);
        }
    }
    id_table_close(&places);
}

static bool report(const struct locations *locations, struct error *error)
{
    if (locations->counted.values.count > 1) {
        value_counts_say(&locations->counted, "Rows added up, by location (--location chooses)");
    }
    if (locations->skipped.total > 0) {
        value_counts_say(&locations->skipped, "Rows left out, by location");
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
    struct spool_entry entry;

    if (!report(locations, error)) {
        return EXIT_USAGE;
    }
    struct id_table sums = id_table_open(counts, counts->count, SUM_VALUE_COUNT);
    add_all(locations, &sums);
    for (spool_rewind(counts); spool_next(counts, &entry);) {
        struct arena arena = {0};
        if (id_table_seek(&sums, entry.id) == entry.row) {
            const int64_t *sum = sums.slot.values;
            take(context,
                 (struct stock_count){
                     entry.row, entry.id, json_member_text(entry.body, "name", &arena),
                     sum[SUM_ON_HAND], sum[SUM_PRICE],
                     id_table_unpack(number_or(sum[SUM_CURRENCY], 0), &arena), sum[SUM_TRACKED]});
        }
        arena_free(&arena);
    }
    id_table_close(&sums);
    return spool_is_ok(counts, error) ? EXIT_OK : EXIT_FAILED;
}
