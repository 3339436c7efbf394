#include "support/shown.h"

#include "base/field_json.h"
#include "base/json_reader.h"

struct text shown_json(struct shop *shop, const void *record)
{
    struct scope scope = {record, .space = TEXT("default"), .now_ms = shop->now_ms};
    struct buffer out = {0};

    fields_write_json(&out, ((const struct record *)record)->kind->shape, &scope);
    return buffer_move(&out, &shop->arena);
}

static void add_values(struct buffer *out, struct text json, struct text path, struct arena *arena)
{
    if (json.at == NULL || path.at == NULL) {
        bool is_string = json.at != NULL && json_type_of(json) == JSON_STRING;
        buffer_add(out, out->size > 0 ? TEXT(" ") : TEXT(""));
        buffer_add(out, is_string ? json_unquote(json, arena) : text_or(json, TEXT("-")));
        return;
    }
    struct text name = text_split(&path, '.'), element;
    if (json_type_of(json) != JSON_ARRAY) {
        add_values(out, json_member(json, arena_copy(arena, name).at), path, arena);
        return;
    }
    for (int64_t i = 0, wanted = 0; json_next_element(&json, &element); i++) {
        if (text_equal(name, TEXT("*")) || (text_to_integer(name, &wanted) && wanted == i)) {
            add_values(out, element, path, arena);
        }
    }
}

const char *shown_at(struct shop *shop, struct text json, const char *path)
{
    struct buffer out = {0};

    add_values(&out, json, text_of(path), &shop->arena);
    return text_or(buffer_move(&out, &shop->arena), TEXT("")).at;
}
