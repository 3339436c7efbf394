/* A QR code as a picture. A code is stored as its width in one byte, and then a bit for each
 * module, row by row: working it out is the slow part, and is done once, away from the engine. */
#ifndef LAPSE_CORE_PAYMENT_QR_H
#define LAPSE_CORE_PAYMENT_QR_H

#include "base/arena.h"
#include "base/buffer.h"

/* `modules` has a byte for each, whose lowest bit is set where it is dark. */
struct text qr_pack(const unsigned char *modules, size_t width, struct arena *arena);

/* Black on white with the quiet zone, scaling to whatever holds it. */
void qr_write_svg(struct buffer *out, struct text qr);

#endif
