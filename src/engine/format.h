/* The stored format: the key and the bytes of each kind of record, and of a namespace's head.
 *
 * Every value starts with the version that wrote it. A change to any layout raises FORMAT_VERSION,
 * and keeps the old layout readable under the old number. */
#ifndef LAPSE_ENGINE_FORMAT_H
#define LAPSE_ENGINE_FORMAT_H

#include "base/codec.h"
#include "base/error.h"
#include "core/txn/txn.h"

#define FORMAT_VERSION 2

/* No pack of a lane's deadlines sorts before this one. `at_ms` is NEVER in an empty lane. */
struct lane_bound {
    int64_t at_ms, serial;
};

/* All that must be known of a namespace before anything is looked up. */
struct head {
    struct totals totals;
    int64_t oldest_event_at_ms; /* None that could be pruned is older; NEVER if there is none. */
    int64_t packs_made;         /* Of deadlines: the next one's serial. */
    struct lane_bound lanes[LANE_COUNT];

    /* Of the nodes together; see core/node.h. */
    int64_t nodes, disagreements;
    struct retention retention;
};

/* What stands in a head's place while `lapse migrate` fills the namespace. No version is 0. */
#define FORMAT_HEAD_UNFINISHED TEXT("\0unfinished")

void format_write_head(struct buffer *out, struct head *head);

/* An absent value gives the head of a new namespace. */
bool format_read_head(struct text value, struct head *head, struct error *error);

struct text format_key(struct arena *arena, enum record_kind kind, struct text id);
struct text format_id_of_key(struct text key);

/* RECORD_KIND_COUNT if the key is of no kind. */
enum record_kind format_kind_of_key(struct text key);
const char *format_kind_name(enum record_kind kind);

void format_write(struct buffer *out, struct record *record);

/* Fill in a zeroed record, which then borrows from `value`. */
bool format_read(struct text value, struct record *record, struct arena *arena,
                 struct error *error);

/* A snapshot is a record as an event shows it: with its kind, its id and the records gathered for
 * showing with it. Reading gives a record outside any txn, or NULL if the bytes are damaged. */
void format_write_snapshot(struct buffer *out, struct record *record);
struct record *format_read_snapshot(struct text bytes, struct arena *arena);

/* An event in two parts: its number and what it shares with the others of its batch, and the rest.
 * The snapshot is left undecoded, so that an event can be filtered cheaply. */
void format_code_event_origin(struct codec *codec, struct event *event);
void format_code_event(struct codec *codec, struct event *event);

#endif
