/* What a guest says about its history: patches name no path outside, and what is shown is text. */
#include "tests/fuzz/fuzz.h"

#include "client/history/patch.h"
#include "client/history/reply.h"
#include "client/history/wording.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <assert.h>
#include <string.h>

/* No fuzzer guesses a hash, so a small one stands for that content of those that came along. */
static void point_at_content(const struct delta *delta, struct capture *capture)
{
    struct map_cursor cursor = {0};
    const struct buf *content = NULL;
    for (uint64_t i = 0; delta->contents && i <= capture->hash[0] % 8; i++) {
        if (!(content = map_next(delta->contents, &cursor)))
            return;
    }
    if (content && capture_has_content(capture))
        *capture = capture_of(capture->type, capture->mode, content);
}

static void check_patch(struct delta *delta, enum patch_purpose purpose)
{
    struct buf patch = {0}, shown = {0};
    patch_append(delta, purpose, &patch);
    for (struct patch_cursor line = {0}; patch_next_line(&patch, &line);)
        patch_append_shown(&line, &shown);
    assert(text_is_printable(buf_text(&shown), shown.length));
    buf_free(&shown);
    buf_free(&patch);
}

static void check_delta(struct delta *delta)
{
    assert(*delta->path && path_check(delta->path, strlen(delta->path), NULL) == 0);
    assert(!path_below(".git", delta->path));
    point_at_content(delta, &delta->now);
    for (size_t i = 0; i < delta->count; i++) {
        point_at_content(delta, &delta->edits[i].before);
        point_at_content(delta, &delta->edits[i].after);
    }
    check_patch(delta, PATCH_TO_APPLY);
    check_patch(delta, PATCH_TO_READ);
    delta_take_back(delta, &(struct capture){0});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct reply reply = {0};
    int result = REPLY_GOES_ON;
    for (struct unpack in = unpack_start(data, size);
         in.left > 0 && !in.failed && result >= 0 && result != REPLY_HAS_ENDED;) {
        size_t length = 0;
        const uint8_t *bytes = unpack_bytes(&in, &length);
        struct unpack record = unpack_start(bytes, length);
        result = reply_take(&reply, &record, &(struct error){0});
        if (result == REPLY_HAS_DELTA)
            check_delta(&reply.delta);
    }
    for (size_t i = 0; result >= 0 && i < reply.step_count; i++) {
        const struct logged_step *step = &reply.steps[i];
        char *author = wording_author(&step->about);
        assert(text_is_printable(author, strlen(author)));
        free(author);
        free(wording_time(&step->about));
        free(wording_paths(&step->paths, step->about.path_count, 3));
        free(wording_omissions(&step->omissions, 3));
    }
    reply_free(&reply);
    return 0;
}
