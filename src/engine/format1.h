/* The reader of format 1, which lapse 0.1.0 wrote. Each function starts after the value's version,
 * fills in today's struct, and sets the codec's `damaged` if the bytes make no sense. */
#ifndef LAPSE_ENGINE_FORMAT1_H
#define LAPSE_ENGINE_FORMAT1_H

#include "engine/format.h"

void format1_read_head(struct codec *codec, struct head *head);
void format1_read(struct codec *codec, struct record *record);

/* NULL if it is of no kind that an event can have. */
struct record *format1_read_snapshot(struct codec *codec);

#endif
