#include "core/base/random.h"

#include <uv.h>

#include <stdio.h>
#include <stdlib.h>

static void fill(void *bytes, size_t length)
{
    if (uv_random(NULL, NULL, bytes, length, 0, NULL) < 0) {
        fputs("easel: the kernel gives no random numbers\n", stderr);
        abort();
    }
}

uint64_t random_u64(void)
{
    uint64_t value = 0;
    fill(&value, sizeof(value));
    return value;
}

void random_hex(char *text, size_t size)
{
    fill(text, size - 1);
    for (size_t i = 0; i + 1 < size; i++)
        text[i] = "0123456789abcdef"[text[i] & 15];
    text[size - 1] = '\0';
}
