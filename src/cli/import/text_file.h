/* A file in any encoding, read as UTF-8 a piece at a time. */
#ifndef LAPSE_CLI_IMPORT_TEXT_FILE_H
#define LAPSE_CLI_IMPORT_TEXT_FILE_H

#include <iconv.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/error.h"

struct text_file {
    FILE *file;
    iconv_t converter;
    struct buffer raw, piece;
    bool has_ended;
    bool is_garbled; /* What follows the last piece is not in the encoding. */
};

/* "-" is standard input. Close it only if this succeeds. */
bool text_file_open(struct text_file *file, const char *path, const char *encoding,
                    struct error *error);
void text_file_close(struct text_file *file);

/* Replace `file->piece` with up to 256 KiB more of the file. */
bool text_file_read(struct text_file *file, struct error *error);

#endif
