/* Where an import's rows come from. Each source pushes its headings and then its rows into the
 * intake, holding one row at a time, and returns an exit status. */
#ifndef LAPSE_CLI_IMPORT_SOURCE_H
#define LAPSE_CLI_IMPORT_SOURCE_H

#include "cli/import/intake.h"

/* The file or the database that the intake's invocation names. */
int source_read(struct intake *intake);

int source_read_csv(struct intake *intake, const char *path, struct error *error);

/* The query runs in a read-only transaction. */
int source_read_mysql(struct intake *intake, const char *address, const char *sql,
                      struct error *error);
int source_read_postgres(struct intake *intake, const char *address, const char *sql,
                         struct error *error);

#endif
