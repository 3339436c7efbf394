#include "engine/render.h"

#include <inttypes.h>

size_t render_cloud_event(struct buffer *out, const struct event *event, struct text space)
{
    size_t last_at = 0;

    json_open(out, '{');
    for (size_t i = 0; i < event_shape.count; i++) {
        const struct field *field = &event_shape.fields[i];
        if (!(field->flags & SHOWN)) {
            continue;
        }
        last_at = json_key_text(out, field->name)->size;
        if (text_equal(field->name, TEXT("sequence"))) {
            buffer_format(out, "\"%020" PRId64 "\"", event->sequence);
        } else {
            field_write_json(out, field, &(struct scope){event, .space = space});
        }
    }
    json_close(out, '}');
    return last_at;
}
