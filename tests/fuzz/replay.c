/* Runs a target on the files that are named, so that kept inputs need no libFuzzer. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/memory.h"
#include "fuzz.h"

static void replay(const char *path)
{
    FILE *file = fopen(path, "rb");
    struct stat facts;

    INVARIANT(file != NULL && fstat(fileno(file), &facts) == 0);
    size_t size = (size_t)facts.st_size;
    uint8_t *bytes = memory_new(MAX(size, 1));
    INVARIANT(fread(bytes, 1, size, file) == size);
    fclose(file);
    LLVMFuzzerTestOneInput(bytes, size);
    free(bytes);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        fprintf(stderr, "%s\n", argv[i]);
        replay(argv[i]);
    }
    return argc > 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
