#include "base/json_indent.h"

#include "base/json_reader.h"

#define LINE_BYTES_MAX 160 /* Of the indent and the value as it was spelt. */

static void write_value(struct buffer *out, struct text value, int indent)
{
    enum json_type type = json_type_of(value);
    bool is_long = value.size + (size_t)indent > LINE_BYTES_MAX;
    struct text rest = value, name, inner;

    if (type != JSON_ARRAY && type != JSON_OBJECT) {
        buffer_add(out, value);
        return;
    }
    buffer_add_byte(out, value.at[0]);
    for (bool is_first = true; type == JSON_ARRAY ? json_next_element(&rest, &inner)
                                                  : json_next_member(&rest, &name, &inner);
         is_first = false) {
        if (is_long) {
            buffer_format(out, "%s\n%*s", is_first ? "" : ",", indent + 2, "");
        } else if (!is_first) {
            buffer_add(out, TEXT(", "));
        }
        if (type == JSON_OBJECT) {
            buffer_format(out, "%.*s: ", TEXT_ARGS(name));
        }
        write_value(out, inner, indent + 2);
    }
    if (is_long) {
        buffer_format(out, "\n%*s", indent, "");
    }
    buffer_add_byte(out, value.at[value.size - 1]);
}

void json_indent(struct buffer *out, struct text value)
{
    write_value(out, value, 0);
    buffer_add_byte(out, '\n');
}
