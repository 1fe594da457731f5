#include "fs/content/merge.h"

#include "fs/content/lines.h"

#include <git2.h>
#include <string.h>

bool merge_is_text(const struct buf *content)
{
    return content->length <= MERGE_SIZE_MAX && !texts_is_binary(content);
}

bool merge_are_same(const struct buf *a, const struct buf *b)
{
    return a->length == b->length && memcmp(texts_bytes(a), texts_bytes(b), a->length) == 0;
}

enum merge_outcome merge_with_markers(const struct buf *base, const struct buf *ours,
                                      const struct buf *theirs, const char *our_label,
                                      const char *their_label, struct buf *merged)
{
    if (!merge_is_text(base) || !merge_is_text(ours) || !merge_is_text(theirs))
        return MERGE_IMPOSSIBLE;
    return texts_merge_marking(base, ours, theirs, our_label, their_label, merged);
}

static bool are_close(const struct buf *one, const struct buf *other)
{
    if (!merge_is_text(one) || !merge_is_text(other))
        return false;
    struct lines a = lines_split(one), b = lines_split(other);
    const bool close = lines_are_close(&a, &b);
    lines_free(&a);
    lines_free(&b);
    return close;
}

bool merge_cleanly(const struct buf *base, const struct buf *ours, const struct buf *theirs,
                   struct buf *merged)
{
    return are_close(base, ours) && are_close(base, theirs) &&
           texts_merge(base, ours, theirs, merged);
}

static bool walk_diff(const struct buf *before, const struct buf *after, uint32_t context_lines,
                      git_diff_hunk_cb on_hunk, git_diff_line_cb on_line, void *context)
{
    texts_start();
    const git_diff_options options = {.version = GIT_DIFF_OPTIONS_VERSION,
                                      .flags = GIT_DIFF_FORCE_TEXT,
                                      .context_lines = context_lines};
    return git_diff_buffers(texts_bytes(before), before->length, NULL, texts_bytes(after),
                            after->length, NULL, &options, NULL, NULL, on_hunk, on_line,
                            context) == 0;
}

static int print_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *out)
{
    (void)delta;
    buf_append(out, hunk->header, hunk->header_len);
    return 0;
}

static int print_line(const git_diff_delta *delta, const git_diff_hunk *hunk,
                      const git_diff_line *line, void *out)
{
    (void)delta;
    (void)hunk;
    if (line->origin == GIT_DIFF_LINE_CONTEXT || line->origin == GIT_DIFF_LINE_ADDITION ||
        line->origin == GIT_DIFF_LINE_DELETION)
        buf_append_byte(out, (uint8_t)line->origin);
    buf_append(out, line->content, line->content_len);
    return 0;
}

bool merge_print_diff(const struct buf *before, const struct buf *after, struct buf *out)
{
    return merge_is_text(before) && merge_is_text(after) &&
           walk_diff(before, after, 3, print_hunk, print_line, out);
}

/* ---- Reverted hunks */

/* Lines counted from 0, without `end`. An empty one is the gap before `start`. */
struct span {
    size_t start;
    size_t end;
};

enum side { OLD, NEW };

struct hunk {
    struct span spans[2];
    /* Among repeated lines, one that only adds or only removes could stand this far up or down. */
    size_t up;
    size_t down;
};

struct hunks {
    size_t head; /* lines that the diff leaves out */
    struct hunk *items;
    size_t count;
    size_t capacity;
};

static bool is_empty(struct span span)
{
    return span.start == span.end;
}

static struct span span_of(size_t head, int start, int count)
{
    const size_t first = head + (size_t)(count ? start - 1 : start);
    return (struct span){first, first + (size_t)count};
}

static int add_hunk(const git_diff_delta *delta, const git_diff_hunk *hunk, void *context)
{
    (void)delta;
    struct hunks *hunks = context;
    hunks->items = mem_grow(hunks->items, &hunks->capacity, hunks->count + 1, sizeof *hunks->items);
    hunks->items[hunks->count++] = (struct hunk){
        .spans = {span_of(hunks->head, hunk->old_start, hunk->old_lines),
                  span_of(hunks->head, hunk->new_start, hunk->new_lines)},
    };
    return 0;
}

static void measure_slide(struct hunks *hunks, size_t index, enum side side,
                          const struct lines *lines)
{
    struct hunk *hunk = &hunks->items[index];
    const struct span span = hunk->spans[side];
    const size_t top = index > 0 ? hunk[-1].spans[side].end : 0;
    const size_t bottom = index + 1 < hunks->count ? hunk[1].spans[side].start : lines->count;
    while (span.start - hunk->up > top &&
           lines_match(lines, span.start - hunk->up - 1, lines, span.end - hunk->up - 1))
        hunk->up++;
    while (span.end + hunk->down < bottom &&
           lines_match(lines, span.start + hunk->down, lines, span.end + hunk->down))
        hunk->down++;
}

static bool find_hunks(const struct lines *old, const struct lines *new, struct hunks *hunks)
{
    struct lines old_part = *old, new_part = *new;
    hunks->head = lines_trim(&old_part, &new_part);
    const struct buf before = lines_bytes(&old_part), after = lines_bytes(&new_part);
    if (!lines_are_close(old, new) || !walk_diff(&before, &after, 0, add_hunk, NULL, hunks))
        return false;
    for (size_t i = 0; i < hunks->count; i++) {
        if (is_empty(hunks->items[i].spans[OLD]))
            measure_slide(hunks, i, NEW, new);
        else if (is_empty(hunks->items[i].spans[NEW]))
            measure_slide(hunks, i, OLD, old);
    }
    return true;
}

static struct span slide_range_of(const struct hunk *hunk, enum side side)
{
    return (struct span){hunk->spans[side].start - hunk->up, hunk->spans[side].end + hunk->down};
}

/*
 * Whether one of `others`, which start from that side of `hunk`, changes its lines, or borders on
 * its gap if it has none. `*passed` counts those that lie above it, and so above all later ones.
 */
static bool is_touched(const struct hunk *hunk, enum side side, const struct hunks *others,
                       size_t *passed)
{
    const struct span range = slide_range_of(hunk, side);
    const size_t border = is_empty(hunk->spans[side]);
    while (*passed < others->count &&
           slide_range_of(&others->items[*passed], OLD).end < range.start)
        ++*passed;
    for (size_t i = *passed; i < others->count; i++) {
        const struct span other = slide_range_of(&others->items[i], OLD);
        if (other.start >= range.end + border)
            break;
        if (other.end + border > range.start)
            return true;
    }
    return false;
}

bool merge_reverts(const struct buf *before, const struct buf *after, const struct buf *later)
{
    if (!merge_is_text(before) || !merge_is_text(after) || !merge_is_text(later))
        return false;
    if (merge_are_same(later, before) || merge_are_same(later, after))
        return !merge_are_same(later, after);
    struct lines old = lines_split(before), new = lines_split(after), last = lines_split(later);
    struct hunks change = {0}, since[2] = {0};
    bool reverted = false;
    if (find_hunks(&old, &new, &change) && find_hunks(&old, &last, &since[OLD]) &&
        find_hunks(&new, &last, &since[NEW])) {
        size_t passed[2] = {0};
        for (size_t i = 0; i < change.count && !reverted; i++)
            reverted = !is_touched(&change.items[i], OLD, &since[OLD], &passed[OLD]) &&
                       is_touched(&change.items[i], NEW, &since[NEW], &passed[NEW]);
    }
    free(change.items);
    free(since[OLD].items);
    free(since[NEW].items);
    lines_free(&old);
    lines_free(&new);
    lines_free(&last);
    return reverted;
}
