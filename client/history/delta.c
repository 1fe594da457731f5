#include "client/history/delta.h"

#include "client/base/texts.h"
#include "core/history/timeline.h"

static void free_content(void *content)
{
    if (content)
        buf_free(content);
    free(content);
}

void delta_free(struct delta *delta)
{
    free(delta->path);
    free(delta->edits);
    map_free(delta->contents, free_content);
    *delta = (struct delta){0};
}

struct capture delta_add_content(struct delta *delta, struct buf *content)
{
    const struct capture capture = capture_of(CAPTURE_FILE, 0, content);
    delta->contents = delta->contents ? delta->contents : map_new();
    free_content(map_put(delta->contents, capture.hash, sizeof capture.hash,
                         mem_copy(content, sizeof *content)));
    *content = (struct buf){0};
    return capture;
}

const struct buf *delta_content(const struct delta *delta, const struct capture *capture)
{
    static const struct buf empty;
    if (capture->size == 0)
        return &empty;
    return delta->contents ? map_get(delta->contents, capture->hash, sizeof capture->hash) : NULL;
}

bool delta_may_compare(struct delta *delta, uint64_t bytes)
{
    delta->compared_bytes += bytes;
    return delta->compared_bytes <= 3 * (uint64_t)TIMELINE_CONTENTS_MAX;
}

static bool carry_content(struct delta *delta, struct capture *state, const struct capture *from,
                          const struct capture *to)
{
    if (capture_same_content(state, from))
        *state = *to;
    if (capture_same_content(state, to) || capture_same_content(from, to))
        return true;
    const struct buf *base = delta_content(delta, from), *ours = delta_content(delta, state),
                     *theirs = delta_content(delta, to);
    struct buf merged = {0};
    const bool is_merged = state->type == CAPTURE_FILE && base && ours && theirs &&
                           delta_may_compare(delta, base->length + ours->length + theirs->length) &&
                           texts_merge(base, ours, theirs, &merged) &&
                           merged.length <= CAPTURE_SIZE_MAX;
    if (is_merged)
        *state = delta_add_content(delta, &merged);
    buf_free(&merged);
    return is_merged;
}

/* Makes in `state` the change that leads from one capture to the other. */
static bool carry(struct delta *delta, struct capture *state, const struct capture *from,
                  const struct capture *to)
{
    if (state->type == from->type && from->type == to->type) {
        const uint32_t changed = from->mode ^ to->mode;
        const uint32_t mode = (state->mode & ~changed) | (to->mode & changed);
        const bool is_carried = carry_content(delta, state, from, to);
        state->mode = mode;
        return is_carried;
    }
    /* A directory's mode is never in the way, and does not bring back one that has gone. */
    const bool is_directory = state->type == CAPTURE_DIRECTORY;
    if (capture_equals(state, from) || (is_directory && from->type == CAPTURE_DIRECTORY)) {
        *state = *to;
        return true;
    }
    return capture_same_content(state, to) ||
           (from->type == CAPTURE_DIRECTORY && to->type == CAPTURE_DIRECTORY);
}

bool delta_take_back(struct delta *delta, struct capture *result)
{
    *result = delta->now;
    /* If the step itself has reset the file, it has wiped out the edits between its own. */
    if (capture_equals(result, &delta->edits[0].before) &&
        !capture_equals(result, &delta->edits[delta->count - 1].after))
        return true;
    for (size_t i = delta->count; i-- > 0;) {
        if (!carry(delta, result, &delta->edits[i].after, &delta->edits[i].before))
            return false;
    }
    return true;
}

bool delta_sum(struct delta *delta, struct delta_edit *sum)
{
    *sum = delta->edits[0];
    for (size_t i = 1; i < delta->count; i++) {
        if (!carry(delta, &sum->after, &delta->edits[i].before, &delta->edits[i].after))
            return false;
    }
    return true;
}
