#include "client/history/delta.h"

#include "client/history/texts.h"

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

struct revision delta_add_content(struct delta *delta, struct buf *content)
{
    const struct revision revision = revision_of(REVISION_FILE, 0, content);
    delta->contents = delta->contents ? delta->contents : map_new();
    free_content(map_put(delta->contents, revision.hash, sizeof revision.hash,
                         mem_copy(content, sizeof *content)));
    *content = (struct buf){0};
    return revision;
}

const struct buf *delta_content(const struct delta *delta, const struct revision *revision)
{
    static const struct buf empty;
    if (revision->size == 0)
        return &empty;
    return delta->contents ? map_get(delta->contents, revision->hash, sizeof revision->hash) : NULL;
}

static bool carry_content(struct delta *delta, struct revision *state, const struct revision *from,
                          const struct revision *to)
{
    if (revision_same_content(state, from))
        *state = *to;
    if (revision_same_content(state, to) || revision_same_content(from, to))
        return true;
    const struct buf *base = delta_content(delta, from), *ours = delta_content(delta, state),
                     *theirs = delta_content(delta, to);
    struct buf merged = {0};
    const bool is_merged = state->type == REVISION_FILE && base && ours && theirs &&
                           texts_merge(base, ours, theirs, &merged) &&
                           merged.length <= REVISION_SIZE_MAX;
    if (is_merged)
        *state = delta_add_content(delta, &merged);
    buf_free(&merged);
    return is_merged;
}

/* Makes in `state` the change that leads from one revision to the other. */
static bool carry(struct delta *delta, struct revision *state, const struct revision *from,
                  const struct revision *to)
{
    if (state->type == from->type && from->type == to->type) {
        const uint32_t changed = from->mode ^ to->mode;
        const uint32_t mode = (state->mode & ~changed) | (to->mode & changed);
        const bool is_carried = carry_content(delta, state, from, to);
        state->mode = mode;
        return is_carried;
    }
    /* A directory's mode is never in the way, and does not bring back one that has gone. */
    const bool is_directory = state->type == REVISION_DIRECTORY;
    if (revision_equals(state, from) || (is_directory && from->type == REVISION_DIRECTORY)) {
        *state = *to;
        return true;
    }
    return revision_same_content(state, to) ||
           (from->type == REVISION_DIRECTORY && to->type == REVISION_DIRECTORY);
}

bool delta_take_back(struct delta *delta, struct revision *result)
{
    *result = delta->now;
    if (revision_equals(result, &delta->edits[0].before))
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
