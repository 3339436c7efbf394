/* The values of an intake's present row, by the index of their field. */
#ifndef LAPSE_CLI_IMPORT_INTAKE_VALUES_H
#define LAPSE_CLI_IMPORT_INTAKE_VALUES_H

#include "cli/import/intake.h"

/* A fault in one value of the present row; `advice` is the rest of a sentence about it. */
void intake_refuse(struct intake *intake, size_t field, const char *advice);

/* Each gives an absent text, or ABSENT, for a value that is blank or has a fault. */
struct text intake_text(struct intake *intake, size_t field, size_t bytes_max);
struct text intake_id(struct intake *intake, size_t field);
int64_t intake_quantity(struct intake *intake, size_t field);
int64_t intake_money(struct intake *intake, size_t field, struct text currency);
int64_t intake_time(struct intake *intake, size_t field);

/* A quantity that may be negative. False for a value that is blank or has a fault. */
bool intake_balance(struct intake *intake, size_t field, int64_t *balance);

/* The present row's values, unchecked. Each is absent if it is blank. */
struct text intake_cell(const struct intake *intake, size_t column);
struct text intake_value(const struct intake *intake, size_t field);

bool intake_is_blank(const struct intake *intake, size_t field);

/* Whether the value is the word that labels the sums at the foot of a report. */
bool intake_is_total(const struct intake *intake, size_t field);
bool intake_starts_with_total(const struct intake *intake);

#endif
