#include "api/example.h"

#include "base/field_json.h"
#include "base/json_reader.h"
#include "core/task/task.h"
#include "core/txn/limits.h"

static void write_blank(struct buffer *out, const struct field *field)
{
    if (field->has_default) {
        field_write_default(out, field);
    } else if (field_is_number(field)) {
        field_write_number(out, field, field->flags & NULLABLE ? ABSENT : 0);
    } else if (field->flags & NULLABLE) {
        json_raw(out, TEXT_ABSENT);
    } else if (field_is_text(field)) {
        json_string(out, field->type == FIELD_CURRENCY ? TEXT(CURRENCY_DEFAULT) : field->name);
    } else {
        json_raw(out, TEXT("[]"));
    }
}

static void write_value(struct buffer *out, const struct field *field, struct text given)
{
    if (given.at != NULL && field->type == FIELD_OBJECTS) {
        json_open(out, '[');
        for (struct text element; json_next_element(&given, &element);) {
            example_write(out, field->shape, element);
        }
        json_close(out, ']');
    } else if (field->shape != NULL && field->type != FIELD_OBJECTS) {
        example_write(out, field->shape, given);
    } else if (field->flags & EVENT_DATA) {
        example_write(out, &task_shape, given); /* The example of an event is a task's. */
    } else if (given.at != NULL) {
        json_raw(out, given);
    } else {
        write_blank(out, field);
    }
}

void example_write(struct buffer *out, const struct shape *shape, struct text given)
{
    json_open(out, '{');
    for (size_t i = 0; i < shape_count(shape); i++) {
        const struct field *field = shape_field(shape, i);
        struct text value = json_member(given, field->name.at);
        if (field->flags & SHOWN && (value.at != NULL || !(field->flags & SPARSE))) {
            write_value(json_key_text(out, field->name), field, value);
        }
    }
    json_close(out, '}');
}
