/* Where an import's rows come from. Each input pushes its headings and then its rows into the
 * reader, holding one row at a time, and returns an exit status. */
#ifndef LAPSE_CLI_IMPORT_INPUT_H
#define LAPSE_CLI_IMPORT_INPUT_H

#include "cli/import/row_reader.h"

/* The file or the database that the reader's invocation names, read to its end and checked. */
int input_read(struct row_reader *reader);

int input_read_csv(struct row_reader *reader, const char *path, struct error *error);

/* The query runs in a read-only transaction. */
int input_read_mysql(struct row_reader *reader, const char *address, const char *sql,
                     struct error *error);
int input_read_postgres(struct row_reader *reader, const char *address, const char *sql,
                        struct error *error);

#endif
