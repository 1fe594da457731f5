/* Unpredictable bytes from the kernel. */
#pragma once

#include <stddef.h>
#include <stdint.h>

uint64_t random_u64(void);
/* Fills `text` with `size` - 1 hex digits and a NUL. */
void random_hex(char *text, size_t size);
