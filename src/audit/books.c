#include "audit/books.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/memory.h"
#include "base/random.h"

#define TABLE_BYTES_MAX (16 * MIB) /* In case the names are long. */
#define SPILL_FILES     64

struct books {
    uint64_t seed; /* New for each level, or a file's accounts would all spill to one file again. */
    size_t count, count_max;
    struct account **slots; /* Open-addressed, and at most half full. */
    struct arena arena;
    FILE *spills[SPILL_FILES];
    int failure; /* The first errno. */
};

/* In a file, where the name follows it. */
struct posting {
    int64_t amount;
    uint32_t side, name_size;
};

struct books *books_new(size_t accounts_in_memory_max)
{
    struct books *books = memory_new(sizeof *books);

    books->seed = random_new().state;
    books->count_max = accounts_in_memory_max;
    books->slots = ARENA_NEW(&books->arena, struct account *, 2 * books->count_max);
    return books;
}

static void close_spill(FILE **spill)
{
    if (*spill != NULL) {
        fclose(*spill);
        *spill = NULL;
    }
}

void books_free(struct books *books)
{
    for (size_t i = 0; i < SPILL_FILES; i++) {
        close_spill(&books->spills[i]);
    }
    arena_free(&books->arena);
    free(books);
}

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");

    return folder != NULL && folder[0] != '\0' ? folder : "/tmp";
}

/* It has no name, so it goes with the process, however that ends. */
static FILE *open_spill(struct arena *arena)
{
    char *path = (char *)arena_format(arena, "%s/lapse-XXXXXX", temporary_folder()).at;
    int file = mkstemp(path);

    if (file < 0) {
        return NULL;
    }
    unlink(path);
    return fdopen(file, "w+");
}

static void spill(struct books *books, FILE **file, struct text name, struct posting posting)
{
    if (books->failure != 0) {
        return;
    }
    *file = *file ? *file : open_spill(&books->arena);
    if (*file == NULL || fwrite(&posting, sizeof posting, 1, *file) != 1 ||
        fwrite(name.at, 1, name.size, *file) != name.size) {
        books->failure = errno;
    }
}

/* NULL if it is not in the table, and there is no room. */
static struct account *open_account(struct books *books, struct text name, uint64_t hash)
{
    size_t slot_count = 2 * books->count_max, at = hash % slot_count;

    while (books->slots[at] != NULL && !text_equal(books->slots[at]->name, name)) {
        at = (at + 1) % slot_count;
    }
    if (books->slots[at] == NULL && books->count < books->count_max &&
        books->arena.used_bytes < TABLE_BYTES_MAX) {
        books->slots[at] = ARENA_NEW(&books->arena, struct account, 1);
        books->slots[at]->name = arena_copy(&books->arena, name);
        books->count++;
    }
    return books->slots[at];
}

void books_post(struct books *books, struct text name, enum side side, int64_t amount)
{
    uint64_t hash = text_hash(name, books->seed);
    struct account *account = open_account(books, name, hash);

    if (account == NULL) {
        spill(books, &books->spills[(hash >> 32) % SPILL_FILES], name,
              (struct posting){amount, side, (uint32_t)name.size});
        return;
    }
    struct column *column = &account->sides[side];
    column->max = column->postings++ > 0 ? MAX(column->max, amount) : amount;
    column->sum = (int64_t)((uint64_t)column->sum + (uint64_t)amount); /* Damage may overflow. */
}

static void post_again(struct books *books, FILE *file)
{
    struct buffer name = {0};
    struct posting posting;

    if (fseek(file, 0, SEEK_SET) != 0) {
        books->failure = errno;
    }
    while (books->failure == 0 && fread(&posting, sizeof posting, 1, file) == 1) {
        char *at = buffer_reserve(&name, posting.name_size);
        books_post(books, (struct text){at, fread(at, 1, posting.name_size, file)},
                   (enum side)posting.side, posting.amount);
    }
    if (books->failure == 0 && ferror(file)) {
        books->failure = EIO;
    }
    buffer_free(&name);
}

bool books_balance(struct books *books, account_reader *read, void *context, struct error *error)
{
    bool balanced = true;

    if (books->failure != 0) {
        return error_set(error,
                         "cannot use temporary files in %s: %s. Set TMPDIR to another folder.",
                         temporary_folder(), strerror(books->failure));
    }
    for (size_t i = 0; i < 2 * books->count_max; i++) {
        if (books->slots[i] != NULL) {
            read(context, books->slots[i]);
        }
    }
    arena_free(&books->arena); /* So there is one table at a time, however deep this goes. */
    for (size_t i = 0; i < SPILL_FILES && balanced; i++) {
        if (books->spills[i] != NULL) {
            struct books *part = books_new(books->count_max);
            post_again(part, books->spills[i]);
            close_spill(&books->spills[i]);
            balanced = books_balance(part, read, context, error);
            books_free(part);
        }
    }
    return balanced;
}
