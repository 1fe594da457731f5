#include "tests/sim/sim.h"

#include <string.h>

struct text text_from(const struct buf *bytes)
{
    struct text text = {.count = SMALLER(bytes->length / sizeof(uint32_t), (size_t)TEXT_LIMIT)};
    if (text.count > 0)
        memcpy(text.lines, bytes->data, text.count * sizeof(uint32_t));
    return text;
}

void text_append_to(struct buf *bytes, const struct text *text)
{
    buf_append(bytes, text->lines, text->count * sizeof(uint32_t));
}

bool text_has(const struct text *text, uint32_t token)
{
    for (uint32_t i = 0; i < text->count; i++)
        if (text->lines[i] == token)
            return true;
    return false;
}

void text_overlay(struct text *text, const struct text *ranged)
{
    for (uint32_t i = 0; i < ranged->count; i++)
        if (ranged->lines[i])
            text->lines[i] = ranged->lines[i];
    text->count = ranged->count;
}

/* Each of the first lines is a hunk, and so is all that follows them. */
static bool is_same_hunk(const struct text *a, const struct text *b, uint32_t hunk)
{
    if (hunk < LINES)
        return a->lines[hunk] == b->lines[hunk];
    return a->count == b->count &&
           memcmp(a->lines + LINES, b->lines + LINES, (a->count - LINES) * sizeof(uint32_t)) == 0;
}

static bool are_whole(const struct text *a, const struct text *b, const struct text *c)
{
    return a->count >= LINES && b->count >= LINES && c->count >= LINES;
}

bool text_merge(const struct buf *base, const struct buf *ours, const struct buf *theirs,
                struct buf *merged)
{
    const struct text old = text_from(base), near = text_from(ours), far = text_from(theirs);
    if (!are_whole(&old, &near, &far))
        return false;
    struct text both = {0};
    for (uint32_t hunk = 0; hunk <= LINES; hunk++) {
        const struct text *from = is_same_hunk(&old, &near, hunk) ? &far : &near;
        if (from == &near && !is_same_hunk(&old, &far, hunk) && !is_same_hunk(&near, &far, hunk))
            return false;
        for (uint32_t i = hunk; i < (hunk < LINES ? hunk + 1 : from->count); i++)
            both.lines[both.count++] = from->lines[i];
    }
    text_append_to(merged, &both);
    return true;
}

bool text_reverts(const struct buf *before, const struct buf *after, const struct buf *later)
{
    const struct text first = text_from(before), second = text_from(after),
                      third = text_from(later);
    for (uint32_t hunk = 0; hunk <= LINES && are_whole(&first, &second, &third); hunk++)
        if (!is_same_hunk(&first, &second, hunk) && is_same_hunk(&first, &third, hunk))
            return true;
    return false;
}
