/* The audit of the outbox: a row takes effect once, and only after every row that was read ahead of
 * it. Its call is remembered for as long as the row waits. */
#include <inttypes.h>
#include <stdlib.h>

#include "audit.h"

static void audit_order(struct audit *audit, const struct outbox_row *row)
{
    for (const struct outbox_row *ahead = row->previous; ahead; ahead = ahead->previous) {
        REQUIRE(audit->outbox.calls[ahead->fingerprint].is_made,
                "outbox row %" PRIu64 " overtakes row %" PRIu64, row->fingerprint,
                ahead->fingerprint);
    }
    for (uint64_t later = row->fingerprint + 1; later < OUTBOX_ROWS_MAX; later++) {
        if (audit->outbox.calls[later].is_made) {
            sim_cover(audit->sim, COVER_CALL_LATE);
            return;
        }
    }
}

static void audit_effect(struct audit *audit, struct text name, bool is_refused)
{
    const struct outbox_row *row = &audit->sim->outbox->read_rows.at[sim_number(name)]->row;
    struct tracked_call *call = &audit->outbox.calls[row->fingerprint];

    REQUIRE(!call->is_made, "outbox row %" PRIu64 " takes effect twice", row->fingerprint);
    audit_order(audit, row);
    *call = (struct tracked_call){true, is_refused, .made_by = row, audit->now_ms};
    ++*(is_refused ? &audit->outbox.refused : &audit->outbox.made);
    sim_cover(audit->sim, is_refused ? COVER_CALL_REFUSED : COVER_CALL_MADE);
}

void audit_outbox_adjustment(struct audit *audit, const struct adjustment *adjustment)
{
    if (adjustment->id.at[0] == READ_ROW_LETTER) {
        audit_effect(audit, adjustment->id, false);
    }
}

void audit_outbox_refusal(struct audit *audit, const struct event *event)
{
    audit_effect(audit, ((const struct outbox_call *)event->subject)->path, true);
}

void audit_outbox_record(struct audit *audit, const struct record *record)
{
    const struct outbox *outbox = (const struct outbox *)record;

    audit_lease(audit, (const struct source_record *)audit->outbox.stored, &outbox->source);
    audit->outbox.stored = record->exists ? outbox : NULL;
}

/* The id ends with the row's fingerprint, in hexadecimal. */
void audit_outbox_call_record(struct audit *audit, const struct record *record)
{
    uint64_t place = strtoull(strrchr(record->id.at, ':') + 1, NULL, 16);

    REQUIRE(place < OUTBOX_ROWS_MAX && audit->outbox.calls[place].is_made,
            "%.*s answers for a call that was not made", TEXT_ARGS(record->id));
    if (!record->exists) {
        audit_past_memory(audit, record->id, audit->outbox.calls[place].made_at_ms);
        REQUIRE(audit->outbox.stored == NULL ||
                    audit->sim->outbox->rows[place].state == SHOP_CALL_SETTLED,
                "%.*s is forgotten while its row waits", TEXT_ARGS(record->id));
    }
    audit->outbox.calls[place].is_stored = record->exists;
}

void audit_outbox_counts(const struct audit *audit)
{
    const struct tracked_outbox *outbox = &audit->outbox;

    REQUIRE(outbox->stored == NULL || (outbox->stored->made == outbox->made &&
                                       outbox->stored->refused == outbox->refused),
            "the outbox miscounts its calls");
}

void audit_outbox_status(const struct audit *audit, const struct outbox_row *row)
{
    const struct tracked_call *call = &audit->outbox.calls[row->fingerprint];

    if (row->status == 0) {
        sim_cover(audit->sim, COVER_CALL_HELD);
        return;
    }
    REQUIRE(call->is_made && call->is_refused == outbox_is_refusal(row->status) &&
                call->is_refused == (row->error.at != NULL),
            "P1: outbox row %" PRIu64 " is settled against what became of it", row->fingerprint);
    audit->sim->counters->covered[COVER_CALL_REPEATED] += call->made_by != row;
    audit->sim->counters->covered[COVER_CALL_KEPT] += call->made_at_ms + DAY_MS < audit->now_ms;
}

const char *audit_call_unpruned(const struct audit *audit)
{
    for (size_t i = 0; i < OUTBOX_ROWS_MAX; i++) {
        if (audit->outbox.calls[i].is_stored) {
            return "P8: an outbox's call is kept, days after its row was settled";
        }
    }
    return NULL;
}
