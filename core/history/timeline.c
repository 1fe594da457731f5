#include "core/history/timeline.h"

#include "core/files/messages.h"
#include "core/term/status.h"

#define TIME_MAX INT64_C(253402300799000) /* the end of the year 9999 */

void timeline_pack_request(struct buf *out, const struct timeline_request *request)
{
    pack_number(out, request->question);
    pack_number(out, request->step);
    pack_signed(out, request->since_ms);
    pack_number(out, request->path_limit);
    pack_number(out, request->forces);
    pack_strings(out, &request->paths);
}

struct timeline_request timeline_unpack_request(struct unpack *in)
{
    struct timeline_request request = {0};
    request.question = (enum timeline_question)unpack_at_most(in, TIMELINE_UNDO);
    request.step = unpack_number(in);
    request.since_ms = unpack_signed(in);
    request.path_limit = unpack_number(in);
    request.forces = unpack_at_most(in, 1);
    for (uint64_t left = unpack_at_most(in, TIMELINE_FILTER_MAX); left > 0 && !in->failed; left--)
        strings_adopt(&request.paths, message_unpack_path(in));
    return request;
}

void timeline_pack_step(struct buf *out, const struct timeline_step *step)
{
    pack_number(out, step->id);
    pack_number(out, (uint64_t)step->time);
    pack_number(out, step->author);
    pack_number(out, step->undoes);
    pack_number(out, step->is_open);
    pack_number(out, step->is_undone);
    pack_number(out, step->path_count);
    pack_strings(out, &step->terminals);
}

struct timeline_step timeline_unpack_step(struct unpack *in)
{
    struct timeline_step step = {0};
    step.id = unpack_at_most(in, INT64_MAX);
    step.time = (int64_t)unpack_at_most(in, TIME_MAX);
    step.author = (enum timeline_author)unpack_at_most(in, AUTHOR_UNDO);
    step.undoes = unpack_at_most(in, INT64_MAX);
    step.is_open = unpack_at_most(in, 1);
    step.is_undone = unpack_at_most(in, 1);
    step.path_count = unpack_at_most(in, UINT32_MAX);
    for (uint64_t left = unpack_at_most(in, TERM_COUNT_MAX); left > 0 && !in->failed; left--) {
        char *name = unpack_text(in, TERM_NAME_MAX);
        in->failed |= !term_name_is_valid(name);
        strings_adopt(&step.terminals, name);
    }
    in->failed |= step.id == 0;
    return step;
}

const char *timeline_author_name(enum timeline_author author)
{
    static const char *const names[] = {
        [AUTHOR_SANDBOX] = "sandbox",
        [AUTHOR_AGENT] = "agent",
        [AUTHOR_YOU] = "you",
        [AUTHOR_UNDO] = "undo",
    };
    return names[author];
}
