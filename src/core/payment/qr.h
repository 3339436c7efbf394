/* Storing a QR code's modules, and drawing them as SVG. Encoding a text into modules is slow, so a
 * provider worker does it once, outside the engine.
 *
 * Invariants:
 * - A packed code is its width in one byte, then a bit for each module, row by row.
 * - Drawing never reads past the packed text, however short that is. */
#ifndef LAPSE_CORE_PAYMENT_QR_H
#define LAPSE_CORE_PAYMENT_QR_H

#include "base/arena.h"
#include "base/buffer.h"

/* `modules` has `width` * `width` bytes, whose lowest bit is set where the module is dark. */
struct text qr_pack(const unsigned char *modules, size_t width, struct arena *arena);

/* Append an SVG document: black on white, with the quiet zone, and no fixed size. */
void qr_write_svg(struct buffer *out, struct text qr);

#endif
