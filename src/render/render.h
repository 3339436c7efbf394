/* Records and events as JSON: the one public form of each, whether it goes out in a reply or in
 * an event. The OpenAPI file describes what is written here. */
#ifndef LAPSE_RENDER_RENDER_H
#define LAPSE_RENDER_RENDER_H

#include "base/json_writer.h"
#include "core/stock.h"
#include "engine/feed.h"

/* A settled stock, order, refund, sale or task, as of `now_ms`. */
void render_record(struct buffer *out, const struct record *record, int64_t now_ms);

/* Only the members that count a SKU's units, into an object that is open. */
void render_stock_figures(struct buffer *out, const struct stock *stock);

/* A CloudEvent. */
void render_event(struct buffer *out, const struct event *event, struct text space);

#endif
