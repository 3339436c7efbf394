#include "engine/format1.h"

#include "base/clock.h"
#include "base/field_codec.h"
#include "core/order/order_index.h"
#include "core/order/usage.h"
#include "core/payment/refund.h"
#include "core/payment/trade.h"
#include "core/payment/transaction.h"
#include "core/sale/sale.h"
#include "core/subscription/dead_letter.h"
#include "core/task/task.h"
#include "core/txn/sequence.h"

/* A value of format 1 is its fields in a fixed order, with no tags. They were given their tags in
 * that order, so a value is read by writing it again with tags, and decoding that. A layout has a
 * character for each tag, from 1:
 *
 *     i  a zigzag varint           t  a text: its size plus one (0 if absent), and its bytes
 *     c  a plain varint            T  a count, and that many texts
 *     f  eight bytes               (...)  an object
 *     -  no field has this tag     [...]  a count, and that many objects
 *
 * These describe what is stored, so they never change. */
#define LINES "[tii]"
#define OP    "(tccciii)"

/* In the order of the numbers that deadlines and snapshots had for them. */
static const struct {
    const struct kind *kind;
    const char *layout;
} layouts[] = {
    {&stock_kind, "-tiiiiii"},
    {&adjustment_kind, "-ttii"},
    {&order_kind, "-iftttttciiiciii" LINES "it[cttttiit][t][icc]"},
    {&orders_by_buyer.entries, "-tt"},
    {&transaction_kind, "-(t)"},
    {&refund_kind, "-ccifttttiii" LINES OP "ttit"},
    {&task_kind, "-cifttii"},
    {&sale_kind, "-ftiiiiiiccccii[tiiiiiiiiiiiii]"},
    {&sale_details_kind, "-ttT"},
    {&sales_by_start.entries, "---i"},
    {&usage_kind, "-[tit][t]"},
    {&page_kind, ""},
    {&deadline_pack_kind, "-t"},
    {&event_pack_kind, "-t"},
    {&subscription_kind, "-tiTiiciiiiiictiiii[iiiiiic]"},
    {&dead_letter_kind, "-ttiiic(ifictt)"},
    {&trade_kind, "-c" OP "ttttttttciii"},
    {&op_queue_entry_kind, ""},
};

#define HEAD_LAYOUT         "iiiiiiiiiiiiiii"
#define EVENT_ORIGIN_LAYOUT "ifi"
#define EVENT_LAYOUT        "---ctt"

/* Adding the tags */

/* Each element takes at least a byte, which bounds the work that a damaged count can cause. */
static unsigned read_count(struct codec *codec)
{
    return codec_choice(codec, 0, (unsigned)MIN(codec->in.size, UINT32_MAX));
}

static const char *end_of_group(const char *layout)
{
    while (*layout != ']' && *layout != ')') {
        layout++; /* No layout has a group within a group. */
    }
    return layout;
}

static void tag_text(struct codec *codec, struct buffer *out, unsigned tag, bool in_vector)
{
    struct text text;

    codec_text(codec, &text);
    if (text.at != NULL || in_vector) {
        fields_write_text(out, tag, text);
    }
}

static void tag_number(struct codec *codec, struct buffer *out, unsigned tag, char type)
{
    uint64_t fixed;

    fields_write_key(out, tag, type == 'f' ? WIRE_FIXED : WIRE_VARINT);
    if (type == 'f') {
        codec_fixed(codec, &fixed);
        codec_fixed(&(struct codec){.out = out}, &fixed);
    } else if (type == 'c') {
        codec_write_integer(out, codec_choice(codec, 0, INT8_MAX));
    } else {
        codec_write_varint(out, codec_read_varint(codec));
    }
}

static void tag_object(struct codec *codec, struct buffer *out, const char *layout)
{
    size_t start = fields_open(out);

    for (unsigned tag = 1; *layout != '\0' && *layout != ']' && *layout != ')'; tag++, layout++) {
        unsigned count = *layout == 'T' || *layout == '[' ? read_count(codec) : 1;
        for (; count > 0 && *layout != '-' && !codec->damaged; count--) {
            if (*layout == '[' || *layout == '(') {
                fields_write_key(out, tag, WIRE_BYTES);
                tag_object(codec, out, layout + 1);
            } else if (*layout == 't' || *layout == 'T') {
                tag_text(codec, out, tag, *layout == 'T');
            } else {
                tag_number(codec, out, tag, *layout);
            }
        }
        layout = *layout == '[' || *layout == '(' ? end_of_group(layout) : layout;
    }
    fields_close(out, start);
}

static void read_object(struct codec *codec, const char *layout, const struct shape *shape,
                        void *object, struct arena *arena)
{
    char storage[512];
    struct buffer out = buffer_over(storage, sizeof storage);

    tag_object(codec, &out, layout);
    struct codec tagged = {.in = buffer_move(&out, arena), .arena = arena};
    fields_decode(&tagged, shape, object, false);
    codec->damaged |= tagged.damaged;
}

/* What differs by more than tags */

/* The state was only in the history, and the sale and the reason of a cancellation only in the
 * order. */
static void complete_order(struct order *order)
{
    for (size_t i = 0; i < order->lines.count; i++) {
        order->lines.at[i].sale_id = order->sale_id;
    }
    for (size_t i = 0; i < order->history.count; i++) {
        struct step *step = &order->history.at[i];
        step->reason = step->cause == CAUSE_CANCELLED ? order->cancel_reason : TEXT_ABSENT;
        order->state = step->state;
    }
}

/* A last flag marked a failure that no person had looked at. */
static void complete_refund(struct codec *codec, struct refund *refund)
{
    bool unseen = codec_choice(codec, 0, 2);

    refund->resolved_as = refund->state == REFUND_FAILED && !unseen ? REFUND_FAILED : ABSENT;
    refund->sent_at_ms = refund->op.serial > 1 ? refund->created_at_ms : 0;
    refund->is_accepted = refund->op.is_set && refund->op.kind == OP_REFUND_QUERY;
}

/* A person who marked a requested refund as failed thereby freed its amount, which the shop may
 * have refunded since. That is a write-off. Its events stay as they were published. */
static void write_off_if_freed(struct refund *refund)
{
    if (refund->reason == REFUND_REQUESTED && refund->resolved_as == REFUND_FAILED) {
        refund->state = REFUND_WRITTEN_OFF;
        refund->resolved_as = REFUND_WRITTEN_OFF;
        refund->history.at[refund->history.count - 1].state = REFUND_WRITTEN_OFF;
    }
}

/* There was no history. A refund's creation and its latest outcome are all that is known. */
static void add_known_history(struct refund *refund, struct arena *arena)
{
    bool was_sent = refund->op.provider.at != NULL && refund->order_id.at != NULL;
    struct refund_step first = {was_sent ? REFUND_PROCESSING : REFUND_DUE,
                                .at_ms = refund->created_at_ms};
    struct refund_step last = {refund->state, refund->error, refund->note,
                               .at_ms = number_or(refund->resolved_at_ms, refund->created_at_ms)};

    if (refund->resolved_at_ms != ABSENT && refund->amount != 0) {
        *ARENA_PUSH(arena, refund->history) = first;
    }
    *ARENA_PUSH(arena, refund->history) = last;
}

static void read_page(struct codec *codec, struct page *page)
{
    page->entries = (text_vector){ARENA_NEW(codec->arena, struct text, PAGE_ENTRIES), PAGE_ENTRIES,
                                  PAGE_ENTRIES};
    for (size_t i = 0; i < PAGE_ENTRIES; i++) {
        codec_text(codec, &page->entries.at[i]);
    }
}

static const struct kind *read_kind(struct codec *codec)
{
    return layouts[codec_choice(codec, 0, COUNT_OF(layouts))].kind;
}

/* A deadline named its record's kind by number, where it now has the letter. */
static void convert_deadlines(struct codec *pack, struct buffer *out)
{
    for (struct text id; pack->in.size > 0;) {
        codec_write_varint(out, codec_read_varint(pack));
        buffer_add_byte(out, read_kind(pack)->letter);
        codec_text(pack, &id);
        codec_text(&(struct codec){.out = out}, &id);
    }
}

/* The snapshots stay as they are: each has its own version. */
static void convert_events(struct codec *pack, struct buffer *out)
{
    tag_object(pack, out, EVENT_ORIGIN_LAYOUT);
    while (pack->in.size > 0 && !pack->damaged) {
        tag_object(pack, out, EVENT_LAYOUT);
    }
}

static void convert_pack(struct codec *codec, struct pack *pack)
{
    struct codec old = {.in = pack->bytes};
    struct buffer out = {0};

    (pack->record.kind == &event_pack_kind ? convert_events : convert_deadlines)(&old, &out);
    pack->bytes = buffer_move(&out, codec->arena);
    codec->damaged |= old.damaged;
}

static void read_record(struct codec *codec, struct record *record)
{
    const struct kind *kind = record->kind;
    size_t at = 0;

    while (at < COUNT_OF(layouts) && layouts[at].kind != kind) {
        at++;
    }
    if (at == COUNT_OF(layouts)) {
        codec->damaged = true;
        return;
    }
    read_object(codec, layouts[at].layout, kind->shape, record, codec->arena);
    if (kind == &order_kind) {
        complete_order((struct order *)record);
    } else if (kind == &refund_kind) {
        complete_refund(codec, (struct refund *)record);
        add_known_history((struct refund *)record, codec->arena);
    } else if (kind == &subscription_kind) {
        ((struct subscription *)record)->counted = ((struct subscription *)record)->cursor;
    } else if (kind == &page_kind) {
        read_page(codec, (struct page *)record);
    } else if (kind == &event_pack_kind || kind == &deadline_pack_kind) {
        convert_pack(codec, (struct pack *)record);
    }
}

void format1_read(struct codec *codec, struct record *record)
{
    read_record(codec, record);
    if (record->kind == &refund_kind) {
        write_off_if_freed((struct refund *)record);
    }
}

/* A snapshot was its kind and its record, then the records that are shown with that. */

static void *read_part(struct codec *codec, const struct kind *kind)
{
    struct record *record = record_new(codec->arena, kind, TEXT_ABSENT);

    codec_text(codec, &record->id);
    read_record(codec, record);
    return record;
}

struct record *format1_read_snapshot(struct codec *codec)
{
    const struct kind *kind = read_kind(codec);

    if (kind->event_shape == NULL) {
        return NULL;
    }
    void *record = read_part(codec, kind);
    if (kind == &order_kind) {
        struct order *order = record;
        for (size_t i = 0; i < order->refunds.count && !codec->damaged; i++) {
            order->refunds.at[i].refund = read_part(codec, &refund_kind);
        }
    } else if (kind == &sale_kind) {
        ((struct sale *)record)->details = read_part(codec, &sale_details_kind);
    } else if (kind == &stock_kind && codec_choice(codec, 0, 2)) {
        ((struct stock *)record)->adjustment = read_part(codec, &adjustment_kind);
    }
    return record;
}

/* After the counts came the number of lanes, and the bound of each. */
void format1_read_head(struct codec *codec, struct head *head)
{
    struct arena arena = {0}; /* The head has only numbers, so it borrows nothing. */

    read_object(codec, HEAD_LAYOUT, &head_shape, head, &arena);
    arena_free(&arena);
    unsigned lane_count = codec_choice(codec, 0, LANE_COUNT + 1);
    for (unsigned lane = 0; lane < LANE_COUNT; lane++) {
        head->lanes[lane].at_ms = NEVER;
        if (lane < lane_count) {
            codec_integer(codec, &head->lanes[lane].at_ms);
            codec_integer(codec, &head->lanes[lane].serial);
        }
    }
    head->indexes_built = index_bit(&orders_by_buyer) | index_bit(&sales_by_start);
}
