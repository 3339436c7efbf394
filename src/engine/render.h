/* Records and events as JSON: the one public form of each, whether it goes out in a reply or to a
 * target. */
#ifndef LAPSE_ENGINE_RENDER_H
#define LAPSE_ENGINE_RENDER_H

#include "base/field_json.h"
#include "core/txn/event.h"

/* A settled record of a kind that the API shows, in the namespace `space`, as of `now_ms`. */
static inline void render_record(struct buffer *out, const struct record *record, struct text space,
                                 int64_t now_ms)
{
    fields_write_json(out, record->kind->shape,
                      &(struct scope){record, .space = space, .now_ms = now_ms});
}

/* An event in a reply, where `sequence` is a number that can be sent back as a cursor. */
static inline void render_event(struct buffer *out, const struct event *event, struct text space)
{
    fields_write_json(out, &event_shape, &(struct scope){event, .space = space});
}

/* An event for a target: the same, but with `sequence` as CloudEvents defines it, a string that
 * sorts in order. Its `data` comes last; returns where in `out` that starts. */
size_t render_cloud_event(struct buffer *out, const struct event *event, struct text space);

#endif
