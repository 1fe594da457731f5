/* A message that holds a run of length-prefixed records, compressed where that pays. */
#pragma once

#include "core/base/error.h"
#include "core/base/pack.h"

enum { BUNDLE_SIZE_MAX = 2 * 1024 * 1024 }; /* before compression */

/* Each replaces the content of its second buffer. */
void bundle_seal(const struct buf *records, struct buf *message);
int bundle_open(const struct buf *message, struct buf *records, struct error *error);
