#include "guest/history/answer.h"

#include "core/base/path.h"
#include "core/files/messages.h"
#include "guest/history/selection.h"
#include "guest/history/undo.h"

#include <inttypes.h>
#include <string.h>

struct answer {
    struct recorder *recorder;
    struct ledger *ledger;
    struct ipc *ipc;
    struct timeline_request request;
    struct buf content;
};

static struct buf *begin_record(struct ipc *ipc, enum timeline_tag tag)
{
    pack_number(&ipc->draft, tag);
    return &ipc->draft;
}

static void put_step(struct ipc *ipc, const struct recorded *step, uint64_t path_count)
{
    struct timeline_step about = step->about;
    about.path_count = path_count;
    timeline_pack_step(begin_record(ipc, TIMELINE_STEP), &about);
    ipc_put(ipc);
}

static void put_remark(struct ipc *ipc, enum timeline_tag tag, const char *path, uint64_t remark)
{
    pack_text(begin_record(ipc, tag), path);
    pack_number(&ipc->draft, remark);
    ipc_put(ipc);
}

static int find_step(const struct answer *answer, struct recorded **step, struct error *error)
{
    const struct timeline_request *request = &answer->request;
    const struct steps *steps = &answer->ledger->steps;
    *step = request->step ? steps_find(steps, request->step)
                          : steps_default(steps, request->question != TIMELINE_DIFF);
    if (request->step && !(*step && steps_is_listed(*step)))
        return error_set(error, ESRCH, "there is no step %" PRIu64 "; 'easel log' lists them",
                         request->step);
    return *step ? 0
                 : error_set(error, ENOENT, "%s; 'easel log' lists all steps",
                             steps_default(steps, false) ? "no step is left to undo"
                                                         : "no agent has changed anything");
}

/* ---- The log */

/* A directory is named only where nothing in it is. */
static void list_paths(const struct selection *selection, struct strings *paths)
{
    struct map *parents = map_new();
    for (struct run run = {0}; selection_next(selection, &run);) {
        const char *path = run.edits->path, *slash = strrchr(path, '/');
        if (slash)
            map_put(parents, path, (size_t)(slash - path), parents);
    }
    for (struct run run = {0}; selection_next(selection, &run);) {
        if (!selection_omitted(&run) &&
            (!map_get_text(parents, run.edits->path) || capture_has_content(&run.edits->before) ||
             capture_has_content(&run.edits[run.count - 1].after)))
            strings_add(paths, run.edits->path);
    }
    map_free(parents, NULL);
}

static void put_logged(const struct answer *answer, const struct recorded *step, uint64_t limit)
{
    struct ipc *ipc = answer->ipc;
    struct selection selection = selection_of_step(&answer->ledger->steps, step, &answer->request);
    struct strings paths = {0};
    list_paths(&selection, &paths);
    if (selection.count > 0)
        put_step(ipc, step, paths.count);
    for (size_t i = 0; i < SMALLER(paths.count, limit); i++) {
        pack_text(begin_record(ipc, TIMELINE_PATH), paths.items[i]);
        ipc_put(ipc);
    }
    for (struct run run = {0}; limit > 0 && selection_next(&selection, &run);) {
        const struct capture *omitted = selection_omitted(&run);
        if (omitted)
            put_remark(ipc, TIMELINE_OMISSION, run.edits->path, omitted->omission);
        limit -= omitted != NULL;
    }
    strings_free(&paths);
    selection_free(&selection);
}

static void put_log(const struct answer *answer)
{
    for (struct list_link *link = answer->ledger->steps.all.last; link; link = link->previous) {
        const struct recorded *step = CONTAINER_OF(link, struct recorded, link);
        if (steps_is_listed(step))
            put_logged(answer, step, answer->request.path_limit);
    }
}

/* ---- Diffs and plans */

static int send_content(struct task *task, struct answer *answer, const struct capture *capture)
{
    struct buf *content = &answer->content;
    if (blobs_read(answer->ledger->blobs, capture, content) < 0)
        return -ENOENT;
    int result = 0;
    for (size_t at = 0; result == 0 && at < content->length; at += TIMELINE_PIECE_SIZE) {
        struct buf *record = begin_record(answer->ipc, TIMELINE_CONTENT);
        pack_number(record, at == 0);
        pack_bytes(record, content->data + at,
                   SMALLER(content->length - at, (size_t)TIMELINE_PIECE_SIZE));
        ipc_put(answer->ipc);
        if (answer->ipc->unsent.length >= TIMELINE_PIECE_SIZE)
            result = ipc_flush(task, answer->ipc, CLOCK_NEVER);
    }
    return result;
}

/* The two ends come first, so that they are there even when those between are too much. */
static int send_contents(struct task *task, struct answer *answer, const struct run *run,
                         const struct capture *now)
{
    uint64_t total = now->size;
    int result = send_content(task, answer, now);
    for (size_t i = 0; result == 0 && i < 2 * run->count; i++) {
        const struct capture *capture =
            i % 2 ? &run->edits[run->count - 1 - i / 2].after : &run->edits[i / 2].before;
        total += capture->size;
        if (total <= TIMELINE_CONTENTS_MAX)
            result = send_content(task, answer, capture);
    }
    return result;
}

static bool needs_contents(const struct answer *answer, const struct run *run,
                           const struct capture *now)
{
    const struct edit *edit = run->edits;
    if (answer->request.question == TIMELINE_DIFF)
        return run->count > 1 || !capture_same_content(&edit->before, &edit->after);
    return run->count > 1 ||
           (now->type == CAPTURE_FILE && !capture_same_content(now, &edit->after) &&
            !capture_same_content(now, &edit->before));
}

static int send_run(struct task *task, struct answer *answer, struct run run)
{
    struct ipc *ipc = answer->ipc;
    const char *path = run.edits->path;
    const bool is_plan = answer->request.question == TIMELINE_PLAN;
    const struct capture now =
        is_plan ? baseline_capture(&answer->ledger->baseline, path) : (struct capture){0};
    const struct capture lost = capture_omitted(OMISSION_LOST);
    const struct capture *omitted =
        capture_is_omitted_as(&now, OMISSION_IGNORED) ? &now : selection_omitted(&run);
    int result = 0;
    if (!omitted && needs_contents(answer, &run, &now))
        result = send_contents(task, answer, &run, &now);
    omitted = result == -ENOENT ? &lost : omitted;
    if (omitted) {
        put_remark(ipc, TIMELINE_OMISSION, path, omitted->omission);
        return 0;
    }
    struct buf *record = begin_record(ipc, TIMELINE_FILE);
    pack_text(record, path);
    capture_pack(record, &now);
    pack_number(record, run.count);
    for (size_t i = 0; i < run.count; i++) {
        capture_pack(record, &run.edits[i].before);
        capture_pack(record, &run.edits[i].after);
    }
    ipc_put(ipc);
    return result;
}

static int send_files(struct task *task, struct answer *answer, struct error *error)
{
    const struct timeline_request *request = &answer->request;
    const struct steps *steps = &answer->ledger->steps;
    struct recorded *step = NULL;
    int result = request->since_ms < 0 ? find_step(answer, &step, error) : 0;
    if (result < 0)
        return result;
    struct selection selection =
        step ? selection_of_step(steps, step, request)
             : selection_since(steps, clock_wall_ms() - request->since_ms, request);
    if (step)
        put_step(answer->ipc, step, 0);
    for (struct run run = {0}; result == 0 && selection_next(&selection, &run);)
        result = send_run(task, answer, run);
    selection_free(&selection);
    return result < 0 ? error_set(error, result, "the answer was cut off") : 0;
}

/* ---- Undoing */

static int take_target(struct answer *answer, struct unpack *in, struct intent *intent)
{
    struct target target = {.path = message_unpack_path(in)};
    target.expected = capture_unpack(in);
    target.wanted = capture_unpack(in);
    const struct capture sent = capture_of(CAPTURE_FILE, 0, &answer->content);
    int result = unpack_done(in) && target.wanted.type != CAPTURE_OMITTED ? 0 : -EINVAL;
    if (result == 0 && capture_same_content(&sent, &target.wanted))
        result = blobs_put(answer->ledger->blobs, &sent, &answer->content);
    if (result == 0) {
        intent_add(intent, &target);
        blobs_hold(answer->ledger->blobs, &target.wanted, BLOB_IN_STEP);
    }
    buf_truncate(&answer->content, 0);
    free(target.path);
    return result;
}

/* What each target wants is held from then on. */
static int receive_targets(struct task *task, struct answer *answer, struct intent *intent,
                           struct error *error)
{
    struct unpack in;
    int result = 0;
    while (result == 0 && (result = ipc_receive(task, answer->ipc, CLOCK_NEVER, &in)) == 0) {
        const uint64_t tag = unpack_number(&in);
        if (tag == TIMELINE_END)
            return 0;
        if (tag == TIMELINE_TARGET) {
            result = take_target(answer, &in, intent);
            continue;
        }
        size_t length = 0;
        unpack_number(&in);
        const uint8_t *bytes = unpack_bytes(&in, &length);
        buf_append(&answer->content, bytes, length);
        result = answer->content.length > CAPTURE_SIZE_MAX ? -EFBIG : 0;
    }
    return error_set(error, result, "cannot take the files: %s", strerror(-result));
}

/* Whether nothing of it is left afterwards. */
static bool undoes_whole(const struct answer *answer, const struct recorded *step)
{
    LIST_EACH (edit, &step->edits, struct edit, link) {
        const struct capture now = baseline_capture(&answer->ledger->baseline, edit->path);
        if (!steps_is_omitted(edit) && !selection_covers(&answer->request, edit) &&
            !capture_equals(&now, &edit->before))
            return false;
    }
    return true;
}

static int undo_step(struct answer *answer, const struct intent *sent, struct error *error)
{
    struct recorded *step = NULL;
    int result = find_step(answer, &step, error);
    if (result < 0)
        return result;
    if (step->about.time != answer->request.since_ms)
        return error_set(error, EAGAIN, "its agent is still changing files");
    struct intent intent = {.step = step->about.id, .is_whole = undoes_whole(answer, step)};
    for (size_t i = 0; i < sent->count; i++)
        intent_add(&intent, &sent->targets[i]);
    struct obstacles obstacles = {0};
    uint64_t made = 0;
    result =
        undo_run(&answer->recorder->scan, intent, answer->request.forces, &obstacles, &made, error);
    for (size_t i = 0; i < obstacles.stored.count; i++)
        put_remark(answer->ipc, TIMELINE_OVERLAP, obstacles.stored.items[i], false);
    for (size_t i = 0; i < obstacles.unstored.count; i++)
        put_remark(answer->ipc, TIMELINE_OVERLAP, obstacles.unstored.items[i], true);
    if (result == 0 && made)
        put_step(answer->ipc, steps_find(&answer->ledger->steps, made), 0);
    strings_free(&obstacles.stored);
    strings_free(&obstacles.unstored);
    return result;
}

static int carry_out(struct task *task, struct answer *answer, struct error *error)
{
    struct intent sent = {0};
    int result = receive_targets(task, answer, &sent, error);
    if (result == 0)
        result = recorder_catch_up(task, answer->recorder, error);
    if (result == 0 && answer->request.question == TIMELINE_LOG)
        put_log(answer);
    else if (result == 0 && answer->request.question == TIMELINE_UNDO)
        result = undo_step(answer, &sent, error);
    else if (result == 0)
        result = send_files(task, answer, error);
    for (size_t i = 0; i < sent.count; i++)
        blobs_release(answer->ledger->blobs, &sent.targets[i].wanted, BLOB_IN_STEP);
    intent_free(&sent);
    return result;
}

void answer_end(struct task *task, struct ipc *ipc, int result, const struct error *error)
{
    struct buf *record = begin_record(ipc, result < 0 ? TIMELINE_FAILURE : TIMELINE_END);
    if (result < 0) {
        pack_number(record, (uint64_t)-result);
        pack_text(record, error->text);
    }
    ipc_put(ipc);
    ipc_flush(task, ipc, CLOCK_NEVER);
}

void answer_request(struct task *task, struct recorder *recorder, struct ipc *ipc)
{
    struct unpack in;
    if (ipc_receive(task, ipc, CLOCK_NEVER, &in) < 0)
        return;
    struct answer answer = {recorder, &recorder->ledger, ipc, timeline_unpack_request(&in), {0}};
    struct error error = {0};
    const int result = unpack_done(&in)
                           ? carry_out(task, &answer, &error)
                           : error_set(&error, EINVAL, "a request for the history is malformed");
    condition_signal(&recorder->stirred);
    strings_free(&answer.request.paths);
    buf_free(&answer.content);
    answer_end(task, ipc, result, &error);
}
