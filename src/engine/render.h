/* Events as JSON for delivery targets. It is written from event_shape, as in replies. */
#ifndef LAPSE_ENGINE_RENDER_H
#define LAPSE_ENGINE_RENDER_H

#include "base/field_json.h"
#include "core/txn/event.h"

/* An event for a target: as in a reply, but with `sequence` as CloudEvents defines it, a string
 * that sorts in order. Its `data` comes last; returns where in `out` that starts. */
size_t render_cloud_event(struct buffer *out, const struct event *event, struct text space);

#endif
