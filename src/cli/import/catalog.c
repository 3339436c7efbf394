#include "cli/import/catalog.h"

#include "cli/client/reply.h"
#include "cli/import/bulk.h"
#include "core/txn/limits.h"

/* The values of a slot. */
enum {
    EXISTS,
    PRICE,
    CURRENCY,
    WAS_MENTIONED,
    VALUE_COUNT
};

/* The first byte of a key. */
enum key_kind {
    KEY_SKU,
    KEY_SALE_ITEM,
    KEY_ORDER
};

static bool could_be_id(struct text text)
{
    return text.size > 0 && text.size <= ID_BYTES_MAX && text_is_utf8(text) &&
           !memchr(text.at, '\0', text.size);
}

static void add_pair(struct buffer *out, struct text first, struct text second)
{
    buffer_add(out, first);
    buffer_add_byte(out, '\0');
    buffer_add(out, second);
}

void catalog_want(struct catalog *catalog, struct line line, struct text order_id)
{
    char storage[2 * ID_BYTES_MAX + 2];
    struct buffer pair = buffer_over(storage, sizeof storage);

    if (!could_be_id(line.sku)) {
        return;
    }
    spool_add(&catalog->skus, (struct spool_entry){1, .id = line.sku});
    if (could_be_id(line.sale_id)) {
        spool_add(&catalog->sales, (struct spool_entry){1, .id = line.sale_id});
    }
    if (could_be_id(order_id)) {
        add_pair(&pair, line.sku, line.sale_id);
        spool_add(&catalog->lines, (struct spool_entry){1, order_id, buffer_text(&pair)});
    }
    buffer_free(&pair);
}

/* The values of a key's slot, which are zero if it is new. */
static int64_t *seek(struct catalog *catalog, enum key_kind kind, struct text id, struct text sale)
{
    char storage[2 * ID_BYTES_MAX + 3];
    struct buffer key = buffer_over(storage, sizeof storage);

    buffer_add_byte(&key, (char)kind);
    add_pair(&key, id, sale);
    if (catalog->skus.count > 0) {
        id_table_seek(&catalog->table, buffer_text(&key));
    }
    buffer_free(&key);
    return catalog->table.slot.values;
}

static void save(struct catalog *catalog)
{
    catalog->table.slot.row = 1;
    id_table_save(&catalog->table);
}

static void save_price(struct catalog *catalog, struct text priced, struct arena *arena)
{
    struct text currency = json_member_text(priced, "currency", arena);
    int64_t *values = catalog->table.slot.values;

    values[EXISTS] = true;
    values[PRICE] = reply_count(priced, "price");
    values[CURRENCY] = id_table_pack(currency);
    catalog->has_currencies |= currency.at != NULL;
    save(catalog);
}

static void keep_sku(void *catalog, struct spool_entry entry, struct reply reply)
{
    struct arena arena = {0};

    if (reply.status == 200) {
        seek(catalog, KEY_SKU, entry.id, TEXT_ABSENT);
        save_price(catalog, reply.body, &arena);
    }
    arena_free(&arena);
}

static void keep_sale(void *catalog, struct spool_entry entry, struct reply reply)
{
    struct arena arena = {0};
    bool is_open =
        reply.status == 200 && !text_equal(json_member(reply.body, "state"), TEXT("\"ended\""));

    for (struct text rest = reply_array(json_member(reply.body, "items")), item;
         is_open && json_next_element(&rest, &item);) {
        seek(catalog, KEY_SALE_ITEM, json_member_text(item, "sku", &arena), entry.id);
        save_price(catalog, item, &arena);
    }
    arena_free(&arena);
}

static void keep_first(void *spool, struct spool_entry entry, int64_t earlier_row)
{
    if (earlier_row == 0) {
        spool_add(spool, entry);
    }
}

static void drop_repeats(struct spool *spool)
{
    struct spool distinct = {0};

    if (spool->count > 1) {
        id_table_find_repeats(spool, NULL, &distinct, keep_first);
        distinct.error_number = spool->error_number ? spool->error_number : distinct.error_number;
        spool_free(spool);
        *spool = distinct;
    }
}

static void find_order_currencies(struct catalog *catalog)
{
    struct spool_entry entry;

    for (spool_rewind(&catalog->lines); spool_next(&catalog->lines, &entry);) {
        struct arena arena = {0};
        struct line line = {.sale_id = entry.body};
        line.sku = text_split(&line.sale_id, '\0');
        struct text currency = catalog_find(catalog, line, &arena).currency;
        if (currency.at != NULL && !seek(catalog, KEY_ORDER, entry.id, TEXT_ABSENT)[CURRENCY]) {
            catalog->table.slot.values[CURRENCY] = id_table_pack(currency);
            save(catalog);
        }
        arena_free(&arena);
    }
}

int catalog_fetch(struct catalog *catalog, struct remote *remote, struct error *error)
{
    drop_repeats(&catalog->skus);
    drop_repeats(&catalog->sales);
    if (!catalog_is_ok(catalog, error)) {
        return EXIT_FAILED;
    }
    if (catalog->skus.count == 0) {
        return EXIT_OK;
    }
    int64_t keys_max =
        catalog->skus.count + catalog->sales.count * SALE_ITEMS_MAX + catalog->lines.count;
    catalog->table = id_table_open(&catalog->skus, keys_max, VALUE_COUNT);

    struct bulk skus = {"Reading SKUs", "GET", "/v1/stock/{}", keep_sku, catalog};
    struct bulk sales = {"Reading sales", "GET", "/v1/sales/{}", keep_sale, catalog};
    int status = bulk_send(remote, &catalog->skus, skus, error);
    status = status == EXIT_OK ? bulk_send(remote, &catalog->sales, sales, error) : status;
    if (status == EXIT_OK && catalog->has_currencies) {
        find_order_currencies(catalog);
    }
    return status;
}

struct catalog_entry catalog_find(struct catalog *catalog, struct line line, struct arena *arena)
{
    const int64_t *values = seek(catalog, KEY_SKU, line.sku, TEXT_ABSENT);
    struct catalog_entry entry = {values[EXISTS], .price = values[EXISTS] ? values[PRICE] : ABSENT,
                                  .currency = id_table_unpack(values[CURRENCY], arena)};

    if (line.sale_id.size > 0 && seek(catalog, KEY_SALE_ITEM, line.sku, line.sale_id)[EXISTS]) {
        entry.is_in_sale = true;
        entry.price = values[PRICE];
        entry.currency = text_or(id_table_unpack(values[CURRENCY], arena), entry.currency);
    }
    return entry;
}

struct text catalog_order_currency(struct catalog *catalog, struct text order_id,
                                   struct arena *arena)
{
    return catalog->has_currencies
               ? id_table_unpack(seek(catalog, KEY_ORDER, order_id, TEXT_ABSENT)[CURRENCY], arena)
               : TEXT_ABSENT;
}

bool catalog_is_first_mention(struct catalog *catalog, struct text sku)
{
    int64_t *values = seek(catalog, KEY_SKU, sku, TEXT_ABSENT);

    if (values[WAS_MENTIONED]) {
        return false;
    }
    if (could_be_id(sku)) {
        values[WAS_MENTIONED] = true;
        save(catalog);
    }
    return true;
}

bool catalog_is_ok(const struct catalog *catalog, struct error *error)
{
    return spool_is_ok(&catalog->skus, error) && spool_is_ok(&catalog->sales, error) &&
           spool_is_ok(&catalog->lines, error);
}

void catalog_free(struct catalog *catalog)
{
    if (catalog->table.spool != NULL) {
        id_table_close(&catalog->table);
    }
    spool_free(&catalog->skus);
    spool_free(&catalog->sales);
    spool_free(&catalog->lines);
}
