/* Describing a new version of a file by what it shares with an old one. */
#pragma once

#include "core/files/operation.h"

enum { DELTA_PIECE_LIMIT = 4096 };

/*
 * Pieces, to free, that make the file `body` out of `source`. NULL where that would save less than
 * half, or take over DELTA_PIECE_LIMIT. It blocks.
 */
struct file_piece *delta_between(int source, uint64_t source_size, const char *body, size_t *count);
