/* The event log of a namespace: numbered 1, 2, 3... without gaps, and committed with the changes
 * that it tells of. A batch's events are packed into few values, each under its last number. */
#ifndef LAPSE_ENGINE_EVENT_LOG_H
#define LAPSE_ENGINE_EVENT_LOG_H

#include "engine/batch.h"

struct event_log_query {
    int64_t after; /* ABSENT for the oldest event that is kept. */
    int64_t limit;
    struct event_filter filter;
};

struct event_log_page {
    VECTOR_OF(struct event) events; /* They live as long as the batch. */
    int64_t next;                   /* Every event up to this one has been looked at. */
};

void event_log_append(struct batch *batch, enum event_type type, struct text topic,
                      struct record *subject);

/* Move the events appended so far into the txn. */
void event_log_seal(struct batch *batch);

/* Read on from a cursor, within a budget: a page may be short and yet not the last. With
 * CURSOR_TOO_OLD or CURSOR_AHEAD, `page->next` is the nearest cursor that works. */
enum outcome event_log_read(struct batch *batch, const struct event_log_query *query,
                            struct event_log_page *page);

/* Shown each event in turn, without its subject. Returns whether it wants the next. */
typedef bool event_log_visitor(void *context, struct event *event);

/* Visit the events that follow `after`, which must be in the log, within a budget. Returns the last
 * one visited. */
int64_t event_log_visit(struct batch *batch, int64_t after, event_log_visitor *visit,
                        void *context);

/* Give a visited event its subject. */
void event_log_decode(struct batch *batch, struct event *event);

/* A place in the log. Zeroed, it is nowhere. */
struct event_log_reader {
    struct codec codec;
    struct event event; /* The last one read. */
    int64_t pack_end;
};

/* Read one event that must be in the log; cheapest in rising order with one reader. False if the
 * batch has failed. */
bool event_log_find(struct batch *batch, struct event_log_reader *reader, int64_t sequence,
                    struct event *event);

/* Delete a slice of the events from `closed_by_ms` or earlier that no subscription needs. */
void event_log_prune(struct batch *batch, int64_t closed_by_ms);

#endif
