/* The mistakes in a table of fields that the compiler cannot see. */
#ifndef LAPSE_SUPPORT_SHAPES_H
#define LAPSE_SUPPORT_SHAPES_H

#include "base/field.h"

/* Fails the test if a row of the shape, or of one inside it, has such a mistake. */
void check_shape(const struct shape *shape, bool is_stored);

#endif
