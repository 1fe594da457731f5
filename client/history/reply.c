#include "client/history/reply.h"

#include "core/files/messages.h"

#include <string.h>

/* A record costs its size and a little more, and a sign of life about a thousandth of the most. */
enum { COST_MAX = 256 << 20, RECORD_COST = 64, WAIT_COST = COST_MAX / 1024, ERRNO_MAX = 200 };

static void free_omissions(struct omissions *omissions)
{
    for (size_t i = 0; i < omissions->count; i++)
        free(omissions->items[i].path);
    free(omissions->items);
}

void reply_free(struct reply *reply)
{
    for (size_t i = 0; i < reply->step_count; i++) {
        strings_free(&reply->steps[i].about.terminals);
        strings_free(&reply->steps[i].paths);
        free_omissions(&reply->steps[i].omissions);
    }
    free(reply->steps);
    free_omissions(&reply->omissions);
    strings_free(&reply->overlaps);
    strings_free(&reply->unstored);
    delta_free(&reply->delta);
    buf_free(&reply->content);
    *reply = (struct reply){0};
}

const struct omissions *reply_omissions(const struct reply *reply)
{
    return reply->step_count ? &reply->steps[reply->step_count - 1].omissions : &reply->omissions;
}

static void take_step(struct reply *reply, struct unpack *in)
{
    reply->steps =
        mem_grow(reply->steps, &reply->step_capacity, reply->step_count + 1, sizeof *reply->steps);
    struct logged_step *step = &reply->steps[reply->step_count++];
    *step = (struct logged_step){.about = timeline_unpack_step(in)};
    reply->cost += step->about.terminals.count * RECORD_COST;
    in->failed |= reply->step_count > 2 * (size_t)TIMELINE_STEPS_MAX;
}

static void take_path(struct reply *reply, struct unpack *in)
{
    in->failed |= reply->step_count == 0;
    if (!in->failed)
        strings_adopt(&reply->steps[reply->step_count - 1].paths, message_unpack_path(in));
}

static void take_omission(struct reply *reply, struct unpack *in)
{
    struct omissions *list = (struct omissions *)reply_omissions(reply);
    list->items = mem_grow(list->items, &list->capacity, list->count + 1, sizeof *list->items);
    struct left_out *item = &list->items[list->count++];
    item->path = message_unpack_path(in);
    item->omission = (enum omission)unpack_at_most(in, OMISSION_LOST);
}

static void take_overlap(struct reply *reply, struct unpack *in)
{
    char *path = message_unpack_path(in);
    strings_adopt(unpack_at_most(in, 1) ? &reply->unstored : &reply->overlaps, path);
}

static void end_content(struct reply *reply)
{
    if (reply->content.length > 0)
        delta_add_content(&reply->delta, &reply->content);
}

static void take_content(struct reply *reply, struct unpack *in)
{
    if (unpack_at_most(in, 1))
        end_content(reply);
    size_t length = 0;
    const uint8_t *bytes = unpack_bytes(in, &length);
    buf_append(&reply->content, bytes, length);
    reply->cost -= length;
    reply->content_bytes += length + RECORD_COST * 8;
    in->failed |= reply->content.length > CAPTURE_SIZE_MAX ||
                  reply->content_bytes > 2 * (uint64_t)TIMELINE_CONTENTS_MAX;
}

static bool is_in_git(const char *path)
{
    char *framed = mem_format("/%s/", path);
    const bool is = strstr(framed, "/.git/") != NULL;
    free(framed);
    return is;
}

static struct capture take_stored(struct unpack *in)
{
    const struct capture capture = capture_unpack(in);
    in->failed |= capture.type == CAPTURE_OMITTED;
    return capture;
}

static void take_file(struct reply *reply, struct unpack *in)
{
    struct delta *delta = &reply->delta;
    end_content(reply);
    reply->content_bytes = 0;
    delta->path = message_unpack_path(in);
    delta->now = capture_unpack(in);
    delta->count = unpack_at_most(in, in->left / 2);
    delta->edits = mem_alloc(delta->count + 1, sizeof *delta->edits);
    for (size_t i = 0; i < delta->count; i++) {
        delta->edits[i].before = take_stored(in);
        delta->edits[i].after = take_stored(in);
    }
    in->failed |= delta->count == 0 || !*delta->path || is_in_git(delta->path);
}

static int take_failure(struct unpack *in, struct error *error)
{
    const int code = (int)unpack_at_most(in, ERRNO_MAX);
    char *text = unpack_text(in, ERROR_TEXT_SIZE);
    const int result = error_set(error, code ? code : EPROTO, "%s", text);
    free(text);
    return result;
}

int reply_take(struct reply *reply, struct unpack *record, struct error *error)
{
    static void (*const takers[])(struct reply * reply, struct unpack * in) = {
        [TIMELINE_STEP] = take_step,         [TIMELINE_PATH] = take_path,
        [TIMELINE_OMISSION] = take_omission, [TIMELINE_CONTENT] = take_content,
        [TIMELINE_FILE] = take_file,         [TIMELINE_OVERLAP] = take_overlap,
    };
    if (reply->delta.path)
        delta_free(&reply->delta);
    const size_t size = record->left;
    const uint64_t tag = unpack_at_most(record, COUNT_OF(takers) - 1);
    if (tag == TIMELINE_FAILURE)
        return take_failure(record, error);
    reply->cost += size + (tag == TIMELINE_WAIT ? WAIT_COST : RECORD_COST);
    if (takers[tag])
        takers[tag](reply, record);
    if (!unpack_done(record) || reply->cost > COST_MAX)
        return error_set(error, EPROTO, "its account of the history is malformed or endless");
    if (tag == TIMELINE_END)
        return REPLY_HAS_ENDED;
    return tag == TIMELINE_FILE ? REPLY_HAS_DELTA : REPLY_GOES_ON;
}
