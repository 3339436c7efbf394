#include "cli/import/text_file.h"

#include <errno.h>

#define RAW_BYTES_MAX (256 * KIB)
#define GROWTH_MAX    4 /* Bytes of UTF-8 for one of any encoding. */

bool text_file_open(struct text_file *file, const char *path, const char *encoding,
                    struct error *error)
{
    *file = (struct text_file){.converter = iconv_open("UTF-8", encoding)};
    if ((intptr_t)file->converter == -1) {
        return error_set(error, "there is no encoding \"%s\": `iconv -l` lists them", encoding);
    }
    file->file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rb");
    if (file->file == NULL) {
        error_set(error, "cannot open %s: %s", path, strerror(errno));
        iconv_close(file->converter);
    }
    return file->file != NULL;
}

void text_file_close(struct text_file *file)
{
    fclose(file->file);
    iconv_close(file->converter);
    buffer_free(&file->raw);
    buffer_free(&file->piece);
}

bool text_file_read(struct text_file *file, struct error *error)
{
    struct buffer *raw = &file->raw;

    raw->size += fread(buffer_reserve(raw, RAW_BYTES_MAX), 1, RAW_BYTES_MAX, file->file);
    if (ferror(file->file)) {
        return error_set(error, "cannot read the file: %s", strerror(errno));
    }
    size_t room = raw->size * GROWTH_MAX;
    file->piece.size = 0;
    char *in = raw->at, *out = buffer_reserve(&file->piece, room);
    bool stopped = iconv(file->converter, &in, &raw->size, &out, &room) == (size_t)-1;

    /* Half a character waits for the rest of itself, unless there is no more to come. */
    file->is_garbled = stopped && (errno != EINVAL || feof(file->file));
    file->has_ended = file->is_garbled || feof(file->file);
    file->piece.size = (size_t)(out - file->piece.at);
    memmove(raw->at, in, raw->size);
    return true;
}
