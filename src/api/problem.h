/* Refusals and errors as RFC 9457 problems. */
#ifndef LAPSE_API_PROBLEM_H
#define LAPSE_API_PROBLEM_H

#include "api/call.h"
#include "base/field.h"

extern const struct shape problem_shape;

/* Write the outcome, with the particulars in the call's verdict, to the call's `out`. */
void problem_render(const struct call *call, enum outcome outcome);

/* Give an exchange whose status is an error the headers that go with it. */
void problem_add_headers(struct exchange *exchange);

#endif
