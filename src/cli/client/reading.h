/* Shorthands for reading the server's JSON, in which anything may be missing. */
#ifndef LAPSE_CLI_CLIENT_READING_H
#define LAPSE_CLI_CLIENT_READING_H

#include "base/json_reader.h"

/* The member, or 0 if it is not a whole number. */
static inline int64_t reading_count(struct text object, const char *name)
{
    int64_t count;
    struct text value = json_member(object, name);

    return value.at != NULL && text_to_integer(value, &count) ? count : 0;
}

/* `value`, or an empty array if it is not one: either way, fit for json_next_element(). */
static inline struct text reading_array(struct text value)
{
    return value.at != NULL && json_type_of(value) == JSON_ARRAY ? value : TEXT("[]");
}

/* The sum of one member over the objects of an array. */
static inline int64_t reading_total(struct text array, const char *name)
{
    uint64_t total = 0;

    for (struct text rest = reading_array(array), object; json_next_element(&rest, &object);) {
        total += (uint64_t)reading_count(object, name);
    }
    return (int64_t)total;
}

#endif
