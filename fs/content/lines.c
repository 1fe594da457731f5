#include "fs/content/lines.h"

#include <string.h>

enum { COMPARISONS_MAX = 4 << 20, EDITS_MAX = 2900 };

struct lines lines_split(const struct buf *content)
{
    struct lines lines = {.content = content};
    size_t capacity = 0;
    for (size_t at = 0;; lines.count++) {
        lines.starts = mem_grow(lines.starts, &capacity, lines.count + 1, sizeof *lines.starts);
        lines.starts[lines.count] = (uint32_t)at;
        if (at == content->length)
            return lines;
        const uint8_t *end = memchr(content->data + at, '\n', content->length - at);
        at = end ? (size_t)(end - content->data) + 1 : content->length;
    }
}

void lines_free(struct lines *lines)
{
    free(lines->starts);
}

bool lines_match(const struct lines *a, size_t a_index, const struct lines *b, size_t b_index)
{
    const uint32_t *one = &a->starts[a_index], *other = &b->starts[b_index];
    const size_t length = one[1] - one[0];
    return length == other[1] - other[0] &&
           memcmp(a->content->data + one[0], b->content->data + other[0], length) == 0;
}

/* Myers's search, given up at a cost. `furthest[k]` is the last line of `a` reached on diagonal k.
 */
static bool have_short_diff(const struct lines *a, const struct lines *b)
{
    const int64_t a_count = (int64_t)a->count, b_count = (int64_t)b->count;
    int64_t *room = mem_alloc(2 * EDITS_MAX + 1, sizeof *room), *furthest = room + EDITS_MAX;
    int64_t left = COMPARISONS_MAX;
    bool found = false;
    for (int64_t edits = 0; edits < EDITS_MAX && left > 0 && !found; edits++) {
        for (int64_t k = -edits; k <= edits && left > 0 && !found; k += 2) {
            const bool adds = k == -edits || (k < edits && furthest[k - 1] < furthest[k + 1]);
            const int64_t start = adds ? furthest[k + 1] : furthest[k - 1] + 1;
            int64_t at = start;
            while (at < a_count && at - k < b_count &&
                   lines_match(a, (size_t)at, b, (size_t)(at - k)))
                at++;
            left -= at - start + 1;
            furthest[k] = at;
            found = at >= a_count && at - k >= b_count;
        }
    }
    free(room);
    return found;
}

size_t lines_trim(struct lines *a, struct lines *b)
{
    size_t head = 0;
    while (head < a->count && head < b->count && lines_match(a, head, b, head))
        head++;
    *a = (struct lines){a->content, a->starts + head, a->count - head};
    *b = (struct lines){b->content, b->starts + head, b->count - head};
    while (a->count && b->count && lines_match(a, a->count - 1, b, b->count - 1)) {
        a->count--;
        b->count--;
    }
    return head;
}

struct buf lines_bytes(const struct lines *lines)
{
    const size_t start = lines->starts[0], length = lines->starts[lines->count] - start;
    return (struct buf){.data = length ? lines->content->data + start : NULL, .length = length};
}

bool lines_are_close(const struct lines *one, const struct lines *other)
{
    if (one->count > LINES_MAX || other->count > LINES_MAX)
        return false;
    struct lines a = *one, b = *other;
    lines_trim(&a, &b);
    return !a.count || !b.count || a.count + b.count <= LINES_STRETCH_MAX ||
           have_short_diff(&a, &b);
}
