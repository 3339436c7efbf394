/* Records and events as JSON: the one public form of each, whether it goes out in a reply or in
 * an event. The OpenAPI file describes what is written here. */
#ifndef LAPSE_ENGINE_RENDER_H
#define LAPSE_ENGINE_RENDER_H

#include "base/json_writer.h"
#include "core/payment/refund.h"
#include "core/stock/stock.h"

/* A settled record of a kind that the API shows, in the namespace `space`, as of `now_ms`. */
void render_record(struct buffer *out, const struct record *record, struct text space,
                   int64_t now_ms);

/* Only the members that count a SKU's units, into an object that is open. */
void render_stock_figures(struct buffer *out, const struct stock *stock);

/* Likewise those that say how a refund stands, and who left it so. */
void render_resolution(struct buffer *out, const struct refund *refund);

/* An event in a reply, where `sequence` is a number that can be sent back as a cursor. */
void render_event(struct buffer *out, const struct event *event, struct text space);

/* An event for a target: the same, but with `sequence` as CloudEvents defines it, a string that
 * sorts in order. Its `data` comes last; returns where in `out` that starts. */
size_t render_cloud_event(struct buffer *out, const struct event *event, struct text space);

/* The two members `types` and `topics`, into an object that is open. */
void render_filter(struct buffer *out, const struct event_filter *filter);

void render_texts(struct buffer *out, const text_vector *texts);
void render_duration(struct buffer *out, int64_t duration_ms);

/* Without quotes. */
void render_event_id(struct buffer *out, const struct event *event);

#endif
