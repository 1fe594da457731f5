/*
 * How many columns text takes. The emulator, its mirrors and the bar all ask here, so they agree.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { VT_REPLACEMENT = 0xfffd, VT_UTF8_MAX = 4 };

/* 1 or 2; 0 for what only joins another character; -1 for what is never shown. */
int vt_code_width(uint32_t code);

/* Whether `code` could join any cluster at all: a quick test ahead of vt_cluster_join. */
bool vt_code_may_join(uint32_t code);

/* Ideographs, kana and Hangul syllables: the bulk of wide text, known without a table. */
static inline bool vt_code_is_common_wide(uint32_t code)
{
    return (code >= 0x4e00 && code <= 0x9fff) || (code >= 0xac00 && code <= 0xd7a3) ||
           (code >= 0x3041 && code <= 0x3096) || (code >= 0x30a0 && code <= 0x30ff);
}

/* The width of a character that is always shown in a cell of its own; else 0. */
static inline int vt_code_simple_width(uint32_t code)
{
    if (vt_code_is_common_wide(code))
        return 2;
    int width = vt_code_width(code);
    return width > 0 && !vt_code_may_join(code) ? width : 0;
}

/*
 * The width of a cell that holds `cluster`, `width` wide, once `code` is added to it; 0 if
 * `code` does not belong to it.
 */
int vt_cluster_join(const char *cluster, size_t size, int width, uint32_t code);

/*
 * Measures the cluster that `text` starts with. Returns its size, which is not 0 unless `size` is,
 * and sets `width` to 1 or 2, or to 0 if those bytes cannot be shown.
 */
size_t vt_cluster_next(const char *text, size_t size, int *width);

/* Returns the bytes written. */
size_t vt_utf8_encode(uint32_t code, char text[VT_UTF8_MAX]);

/* Returns the bytes used, or 0 if `text` does not start with a whole, valid character. */
size_t vt_utf8_decode(const char *text, size_t size, uint32_t *code);

struct buf;

/* Appends what can be shown of `text`, until `out` has `most` bytes. Line breaks become spaces. */
void vt_append_shown(struct buf *out, const char *text, size_t size, size_t most);
