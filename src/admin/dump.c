#include "admin/dump.h"

#include <errno.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>

#include "admin/walk.h"
#include "base/codec.h"
#include "base/invariant.h"
#include "base/memory.h"

#define FIRST_LINE       "lapse backup 1"
#define LINE_BYTES_MAX   (32 * MIB) /* Several times the largest record. */
#define COMMIT_BYTES_MAX (4 * MIB)

static EVP_MD_CTX *digest_new(void)
{
    EVP_MD_CTX *digest = EVP_MD_CTX_new();

    INVARIANT(digest != NULL && EVP_DigestInit_ex(digest, EVP_sha256(), NULL) == 1);
    return digest;
}

static void add_last_line(struct buffer *out, EVP_MD_CTX *digest)
{
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned size = 0;

    INVARIANT(EVP_DigestFinal_ex(digest, sum, &size) == 1);
    buffer_add(out, TEXT("sha256 "));
    buffer_add_hex_bytes(out, (struct text){(const char *)sum, size});
}

/* Writing */

struct writer {
    struct walker walker;
    FILE *out;
    EVP_MD_CTX *digest;
    struct buffer line;
};

static bool cannot_write(struct error *error)
{
    return error_set(error, "cannot write the backup: %s", strerror(errno));
}

static bool end_line(struct writer *writer, struct error *error)
{
    struct buffer *line = &writer->line;

    buffer_add_byte(line, '\n');
    size_t size = line->size;
    line->size = 0;
    if (size >= LINE_BYTES_MAX) {
        return error_set(error, "a stored value is too large to be one that lapse wrote");
    }
    EVP_DigestUpdate(writer->digest, line->at, size);
    return fwrite(line->at, 1, size, writer->out) == size || cannot_write(error);
}

static bool write_head(struct walker *walker, struct text space, struct store_head head,
                       struct error *error)
{
    struct writer *writer = OWNER_OF(walker, struct writer, walker);

    buffer_format(&writer->line, "namespace %.*s %016" PRIx64 " ", TEXT_ARGS(space), head.token);
    buffer_add_hex_bytes(&writer->line, head.value);
    return end_line(writer, error);
}

static bool write_row(struct walker *walker, struct row row, struct error *error)
{
    struct writer *writer = OWNER_OF(walker, struct writer, walker);

    buffer_add_hex_bytes(&writer->line, row.key);
    buffer_add_byte(&writer->line, ' ');
    buffer_add_hex_bytes(&writer->line, row.value);
    return end_line(writer, error);
}

bool dump_write(struct store *store, FILE *out, struct error *error)
{
    struct writer writer = {{write_head, write_row}, out, .digest = digest_new()};
    struct arena arena = {0};
    text_vector spaces = {0};

    buffer_add(&writer.line, TEXT(FIRST_LINE));
    bool written = store->driver->spaces(store, &spaces, &arena, error) && end_line(&writer, error);
    for (size_t i = 0; i < spaces.count && written; i++) {
        written = walk_space(store, spaces.at[i], &writer.walker, error);
    }
    if (written) {
        add_last_line(&writer.line, writer.digest);
        written = (fprintf(out, "%.*s\n", TEXT_ARGS(buffer_text(&writer.line))) > 0 &&
                   fflush(out) == 0) ||
                  cannot_write(error);
    }
    buffer_free(&writer.line);
    EVP_MD_CTX_free(writer.digest);
    arena_free(&arena);
    return written;
}

/* Reading */

struct reader {
    FILE *in;
    struct store *store;
    EVP_MD_CTX *digest;
    char *storage;
    struct text line; /* Without its newline. */
    int64_t line_number;

    struct arena space_arena, row_arena;
    struct text space;
    struct store_head head;
    struct buffer last_key;
    VECTOR_OF(struct row) rows; /* Not committed yet. */
};

static bool damaged(const struct reader *reader, struct error *error)
{
    return error_set(error, "the backup is damaged at line %" PRId64, reader->line_number);
}

/* A line is added to the digest when the next is read, so the last line, the checksum, never is. */
static bool next_line(struct reader *reader, struct error *error)
{
    if (reader->line_number++ > 0) {
        EVP_DigestUpdate(reader->digest, reader->line.at, reader->line.size + 1);
    }
    reader->line = text_of(fgets(reader->storage, LINE_BYTES_MAX, reader->in));
    if (ferror(reader->in)) {
        return error_set(error, "cannot read the backup: %s", strerror(errno));
    }
    if (reader->line.size > 0 && reader->line.at[reader->line.size - 1] == '\n') {
        reader->line.size--;
        return true;
    }
    return feof(reader->in) ? error_set(error, "the backup is cut short") : damaged(reader, error);
}

/* Absent if it is not hex. */
static struct text unhex(struct text hex, struct arena *arena)
{
    char *bytes = arena_alloc(arena, hex.size / 2 + 1);

    for (size_t i = 0; i < hex.size / 2; i++) {
        int high = text_hex_digit(hex.at[2 * i]), low = text_hex_digit(hex.at[2 * i + 1]);
        if (high < 0 || low < 0) {
            return TEXT_ABSENT;
        }
        bytes[i] = (char)(high << 4 | low);
    }
    return hex.at != NULL && hex.size % 2 == 0 ? (struct text){bytes, hex.size / 2} : TEXT_ABSENT;
}

static bool commit_rows(struct reader *reader, struct error *error)
{
    struct store *store = reader->store;
    struct store_head before = {0};
    struct row none;
    bool committed =
        store->driver->begin(store, reader->space, &reader->row_arena, &before, error) &&
        store->driver->commit(store, before.token, reader->head,
                              reader->rows.at ? reader->rows.at : &none, reader->rows.count, error);

    store->driver->end(store);
    arena_free(&reader->row_arena);
    memset(&reader->rows, 0, sizeof reader->rows);
    return committed;
}

static bool read_head(struct reader *reader, struct text rest, struct error *error)
{
    struct arena *arena = &reader->space_arena;

    arena_free(arena);
    reader->last_key.size = 0;
    reader->space = arena_copy(arena, text_split(&rest, ' '));
    struct codec token = {.in = unhex(text_split(&rest, ' '), arena)};
    codec_fixed(&token, &reader->head.token);
    reader->head.value = unhex(rest, arena);
    return (text_is_name(reader->space) && codec_finished(&token) && reader->head.value.at) ||
           damaged(reader, error);
}

static bool read_row(struct reader *reader, struct error *error)
{
    struct arena *arena = &reader->row_arena;
    struct text rest = reader->line, key = unhex(text_split(&rest, ' '), arena),
                value = unhex(rest, arena);

    if (key.size == 0 || value.at == NULL ||
        text_compare(key, buffer_text(&reader->last_key)) <= 0) {
        return damaged(reader, error);
    }
    reader->last_key.size = 0;
    buffer_add(&reader->last_key, key);
    *ARENA_PUSH(arena, reader->rows) = (struct row){key, value};
    return arena->used_bytes < COMMIT_BYTES_MAX || commit_rows(reader, error);
}

static bool ends_rows(struct text line)
{
    return text_take(&line, TEXT("namespace ")) || text_take(&line, TEXT("sha256 "));
}

/* On return, `reader->line` is the line after the namespace's last row. */
static bool read_space(struct reader *reader, struct text head, struct error *error)
{
    bool read = read_head(reader, head, error) && next_line(reader, error);

    while (read && !ends_rows(reader->line)) {
        read = read_row(reader, error) && next_line(reader, error);
    }
    return read && commit_rows(reader, error);
}

static bool read_first_line(struct reader *reader, struct error *error)
{
    bool read = next_line(reader, error);
    struct text line = reader->line;

    if (ferror(reader->in) || text_equal(line, TEXT(FIRST_LINE))) {
        return read;
    }
    return error_set(error, text_take(&line, TEXT("lapse backup "))
                                ? "the backup is of a kind that this lapse does not know: restore "
                                  "it with the lapse that made it"
                                : "that is not a backup made by `lapse backup`");
}

static bool read_last_line(struct reader *reader, struct error *error)
{
    struct buffer expected = {0};

    add_last_line(&expected, reader->digest);
    bool sound = text_equal(reader->line, buffer_text(&expected)) && fgetc(reader->in) == EOF;
    buffer_free(&expected);
    return sound || error_set(error, "the backup is damaged: its checksum does not match");
}

bool dump_read(FILE *in, struct store *store, struct error *error)
{
    struct reader reader = {in, store, digest_new(),
                            .storage = memory_resize(NULL, LINE_BYTES_MAX)};
    bool read = read_first_line(&reader, error) && next_line(&reader, error);

    for (struct text rest = reader.line; read && text_take(&rest, TEXT("namespace "));
         rest = reader.line) {
        read = read_space(&reader, rest, error);
    }
    read = read && read_last_line(&reader, error);
    buffer_free(&reader.last_key);
    arena_free(&reader.row_arena);
    arena_free(&reader.space_arena);
    free(reader.storage);
    EVP_MD_CTX_free(reader.digest);
    return read;
}
