/* Describing a new version of a file by what it shares with an old one. */
#pragma once

#include "core/files/operation.h"

enum { DELTA_PIECE_LIMIT = 4096 };

/*
 * Pieces, to free, that make `body` out of `source`. NULL where that would save less than half, or
 * take over DELTA_PIECE_LIMIT.
 */
struct file_piece *delta_between(const uint8_t *source, size_t source_size, const uint8_t *body,
                                 size_t body_size, size_t *count);
/* The same for two files. It blocks. */
struct file_piece *delta_between_files(int source, const char *body, size_t *count);
