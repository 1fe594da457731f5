/* Feeds the files named on the command line to a fuzz target, without libFuzzer. */
#include "tests/fuzz/fuzz.h"

#include "core/base/file.h"

#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        struct buf seed = {0};
        struct error error;
        if (file_read(argv[i], SIZE_MAX / 2, &seed, &error) < 0) {
            fprintf(stderr, "%s\n", error.text);
            return 1;
        }
        /* An allocation of the exact size, so that the sanitizer sees a read past the end. */
        uint8_t *exact = memcpy(mem_alloc(seed.length, 1), seed.data, seed.length);
        LLVMFuzzerTestOneInput(exact, seed.length);
        free(exact);
        buf_free(&seed);
    }
    return 0;
}
