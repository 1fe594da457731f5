/* Base64. It is ours because the guest links nothing that has it. */
#pragma once

#include "core/base/buf.h"

#include <stdbool.h>

void base64_encode(struct buf *out, const void *bytes, size_t length);
/*
 * Takes the standard or the URL alphabet, with or without padding and line breaks.
 * On anything else it appends nothing and returns false.
 */
bool base64_decode(struct buf *out, const char *text, size_t length);
