#include "core/payment/qr.h"

#define QUIET_MODULES 4

struct text qr_pack(const unsigned char *modules, size_t width, struct arena *arena)
{
    size_t size = 1 + (width * width + 7) / 8;
    unsigned char *qr = arena_alloc(arena, size);

    qr[0] = (unsigned char)width;
    for (size_t i = 0; i < width * width; i++) {
        qr[1 + i / 8] |= (unsigned char)((modules[i] & 1U) << i % 8);
    }
    return (struct text){(const char *)qr, size};
}

static bool is_dark(struct text qr, size_t module)
{
    return 1 + module / 8 < qr.size && ((unsigned char)qr.at[1 + module / 8] >> module % 8 & 1);
}

/* A run of dark modules in a row is one stroke. */
static void write_stroke(struct buffer *out, size_t x, size_t y, size_t length)
{
    buffer_add_byte(out, 'M');
    buffer_add_integer(out, (int64_t)(x + QUIET_MODULES));
    buffer_add_byte(out, ' ');
    buffer_add_integer(out, (int64_t)(y + QUIET_MODULES));
    buffer_add(out, TEXT(".5h"));
    buffer_add_integer(out, (int64_t)length);
}

void qr_write_svg(struct buffer *out, struct text qr)
{
    size_t width = qr.size > 0 ? (unsigned char)qr.at[0] : 0, side = width + 2 * QUIET_MODULES;

    buffer_format(out,
                  "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %zu %zu' "
                  "shape-rendering='crispEdges'><path fill='#fff' d='M0 0h%zuv%zuH0z'/>"
                  "<path stroke='#000' d='",
                  side, side, side, side);
    for (size_t y = 0; y < width; y++) {
        for (size_t x = 0; x < width; x++) {
            size_t start = x;
            while (x < width && is_dark(qr, y * width + x)) {
                x++;
            }
            if (x > start) {
                write_stroke(out, start, y, x - start);
            }
        }
    }
    buffer_add(out, TEXT("'/></svg>"));
}
