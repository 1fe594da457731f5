/* The digests by which a file's content is recognised. */
#pragma once

#include "core/files/operation.h"

/* What POSIX cksum prints. Start with `sum` 0, add the bytes in pieces, then finish. */
uint32_t digest_cksum_add(uint32_t sum, const void *bytes, size_t length);
uint32_t digest_cksum_finish(uint32_t sum, uint64_t total_length);

/* An expectation of exactly these bytes. */
struct file_expectation digest_expectation(const void *bytes, size_t length);
