#include "base/memory.h"

#include <stdlib.h>
#include <unistd.h>

#include "base/macros.h"

static void *or_stop(void *memory)
{
    static const char message[] = "lapse: out of memory\n";

    if (memory == NULL) {
        (void)!write(STDERR_FILENO, message, sizeof message - 1); /* Logging would allocate. */
        abort();
    }
    return memory;
}

void *memory_new(size_t size)
{
    return or_stop(calloc(1, MAX(size, 1)));
}

void *memory_resize(void *memory, size_t size)
{
    return or_stop(realloc(memory, MAX(size, 1)));
}
