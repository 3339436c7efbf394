/* JSON laid out for people to read and for diffs: a short value on one line, and a longer one with
 * a line for each of its members. */
#ifndef LAPSE_BASE_JSON_INDENT_H
#define LAPSE_BASE_JSON_INDENT_H

#include "base/buffer.h"

/* `value` must have passed json_check(). */
void json_indent(struct buffer *out, struct text value);

#endif
