#include "client/files/script/script.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/files/digest.h"
#include "core/files/hashing.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "client/files/script/apply_script.h"

enum {
    SCRIPT_OPERATIONS = 200, /* so that a script ends well within the service's minute */
    SCRIPT_PATH_BYTES = 40000,
    SCRIPT_PIECES = 2000, /* of a ranged put, each of which takes two processes */
    CLEARINGS_MAX = 24,   /* each halves the kept versions */
};

struct job {
    struct files_batch *batch;
    size_t count;      /* of the operations that this script takes */
    struct buf bodies; /* end to end */
    int large;         /* in place of those, one that is too large for memory; or -1 */
    uint32_t cksums[SCRIPT_OPERATIONS];
    int body_refusal; /* if not 0, no body is there and an operation that needs one is refused so */
};

static bool has_body(const struct file_operation *operation)
{
    return file_operation_has_body(operation) && file_operation_body_size(operation) > 0;
}

static size_t count_that_fits(const struct files_batch *batch)
{
    uint64_t body_bytes = 0;
    size_t path_bytes = 0, count = 0;
    for (; count < SMALLER(batch->count, SCRIPT_OPERATIONS); count++) {
        const struct file_operation *operation = &batch->operations[count];
        body_bytes += has_body(operation) ? file_operation_body_size(operation) : 0;
        path_bytes += strlen(operation->path) + (operation->other ? strlen(operation->other) : 0) +
                      (operation->predecessor ? strlen(operation->predecessor) : 0);
        /* A ranged put copies a large file, so it goes alone. */
        if (count > 0 && (operation->is_ranged || batch->operations->is_ranged ||
                          body_bytes > BODY_LIMIT || path_bytes > SCRIPT_PATH_BYTES))
            break;
    }
    return count;
}

static int read_body(const struct file_operation *operation, int fd, uint8_t *bytes)
{
    if (!operation->is_ranged)
        return file_read_at(fd, bytes, operation->size, 0, NULL);
    int result = 0;
    for (size_t i = 0; i < operation->delta.count && result == 0; i++) {
        const struct file_piece *piece = &operation->delta.pieces[i];
        if (piece->from_source || piece->is_hole)
            continue;
        result = file_read_at(fd, bytes, piece->size, (int64_t)piece->offset, NULL);
        bytes += piece->size;
    }
    return result;
}

static int append_body(struct job *job, size_t index)
{
    const struct file_operation *operation = &job->batch->operations[index];
    const uint64_t size = file_operation_body_size(operation);
    if (size > BODY_LIMIT || (operation->is_ranged && operation->delta.count > SCRIPT_PIECES))
        return -EFBIG;
    int fd = open(operation->body, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    uint8_t *bytes = buf_reserve(&job->bodies, size);
    const int result = read_body(operation, fd, bytes);
    file_close(&fd);
    if (result < 0)
        return result;
    buf_commit(&job->bodies, size);
    job->cksums[index] = digest_cksum_finish(digest_cksum_add(0, bytes, size), size);
    return 0;
}

static void gather_bodies(void *argument)
{
    struct job *job = argument;
    for (size_t i = 0; i < job->count; i++) {
        const int result = has_body(&job->batch->operations[i]) ? append_body(job, i) : 0;
        if (result < 0 && job->bodies.length > 0) {
            job->count = i;
        } else if (result < 0) {
            job->count = i + 1;
            job->body_refusal = -result;
        }
    }
}

static struct body_source find_bodies(struct task *task, struct job *job, uint64_t size_max)
{
    const struct file_operation *first = job->batch->operations;
    if (!has_body(first) || first->is_ranged || first->size <= BODY_LIMIT ||
        first->size > size_max) {
        task_offload(task, gather_bodies, job);
        return (struct body_source){.bytes = job->bodies.data, .size = job->bodies.length};
    }
    job->large = open(first->body, O_RDONLY | O_CLOEXEC);
    job->body_refusal =
        job->large < 0 ? errno : -hashing_cksum(task, job->large, 0, first->size, job->cksums);
    return (struct body_source){.fd = job->large, .size = job->body_refusal ? 0 : first->size};
}

static void append_word(struct buf *script, const char *prefix, const char *word)
{
    buf_printf(script, " %s", prefix);
    text_append_shell_word(script, word);
}

static void append_expectation(struct buf *script, const struct file_expectation *expected)
{
    const char *whose = expected->ours ? "ours" : "theirs";
    if (expected->kind == EXPECT_CONTENT || expected->kind == EXPECT_SYMLINK)
        buf_printf(script, " '%s %s %" PRIu32 " %" PRIu64 "'", whose,
                   expected->kind == EXPECT_CONTENT ? "content" : "symlink", expected->cksum,
                   expected->size);
    else if (expected->kind == EXPECT_TIMES)
        buf_printf(script, " '%s times %" PRIu64 " %" PRId64 "'", whose, expected->size,
                   (int64_t)file_timespec(expected->mtime).tv_sec);
    else
        buf_printf(script, " '%s %s'", whose, expected->kind == EXPECT_ABSENT ? "absent" : "any");
    if (expected->has_mode)
        buf_printf(script, " 0%" PRIo32, expected->mode & 07777);
    else
        buf_append_text(script, " ''");
}

/* In both of touch's notations, since some know only the one without fractions. */
static void append_time(struct buf *script, int64_t time)
{
    const struct timespec split = file_timespec(time);
    struct tm parts;
    gmtime_r(&split.tv_sec, &parts);
    char iso[32], old[32];
    strftime(iso, sizeof iso, "%Y-%m-%dT%H:%M:%S", &parts);
    strftime(old, sizeof old, "%Y%m%d%H%M.%S", &parts);
    buf_printf(script, " %s.%09ldZ %s", iso, split.tv_nsec, old);
}

/* Sets the variables that `assemble` needs. */
static void append_ranges(struct buf *script, const struct file_operation *put)
{
    buf_printf(script,
               "source_times='%" PRIu64 " %" PRId64 "' own_times='%" PRIu64 " %" PRId64
               "' pieces='",
               put->source_size, (int64_t)file_timespec(put->source_mtime).tv_sec, put->size,
               (int64_t)file_timespec(put->mtime).tv_sec);
    for (size_t i = 0; i < SMALLER(put->delta.count, (size_t)SCRIPT_PIECES); i++) {
        const struct file_piece *piece = &put->delta.pieces[i];
        buf_printf(script, " %c%" PRIu64,
                   piece->from_source ? 's'
                   : piece->is_hole   ? 'h'
                                      : 'b',
                   piece->size);
    }
    buf_append_text(script, "'\n");
}

static void append_operation(struct buf *script, const struct job *job, size_t index)
{
    static const char *const functions[] = {
        [FILE_PUT] = "put",
        [FILE_CREATE] = "create",
        [FILE_MKDIR] = "make_directory",
        [FILE_SYMLINK_TO] = "make_symlink",
        [FILE_LINK] = "make_link",
        [FILE_RENAME] = "move",
        [FILE_UNLINK] = "remove",
        [FILE_RMDIR] = "remove_directory",
        [FILE_CHMOD] = "set_mode",
        [FILE_TOUCH] = "touch_if_expected",
        [FILE_COMPARE] = "compare",
        [FILE_APPEND] = "append",
        [FILE_WITHDRAW] = "withdraw",
    };
    const struct file_operation *operation = &job->batch->operations[index];
    const enum file_operation_kind kind = operation->kind;
    const bool takes_body = file_operation_has_body(operation);
    if (operation->is_ranged)
        append_ranges(script, operation);
    buf_printf(script, "run %" PRIu64, operation->number);
    append_expectation(script, &operation->expected);
    buf_printf(script, " %s", functions[kind]);
    append_word(script, "./", operation->path);
    if (takes_body)
        buf_printf(script, " %" PRIu64 " %" PRIu32, file_operation_body_size(operation),
                   job->cksums[index]);
    if (takes_body || kind == FILE_CREATE || kind == FILE_MKDIR || kind == FILE_CHMOD)
        buf_printf(script, " %05" PRIo32, operation->mode & 07777);
    if (takes_body || kind == FILE_TOUCH)
        append_time(script, operation->mtime);
    if (operation->other)
        append_word(script, kind == FILE_SYMLINK_TO ? "" : "./", operation->other);
    if (operation->predecessor)
        append_word(script, "./", operation->predecessor);
    buf_append_byte(script, '\n');
}

/* Leaves out indentation and comments. */
static void append_functions(struct buf *script)
{
    for (const char *line = apply_script; *line; line = strchr(line, '\n') + 1) {
        line += strspn(line, " ");
        if (*line != '#' && *line != '\n')
            buf_append(script, line, strcspn(line, "\n") + 1);
    }
}

static void append_batch(struct buf *script, const struct job *job, bool prunes)
{
    const struct files_batch *batch = job->batch;
    buf_printf(script, "journal=%016" PRIx64 " floor=%" PRIu64 " judges_symlinks=%s prune=%s\n",
               batch->journal, files_batch_floor(batch), batch->floor != 0 ? "yes" : "",
               prunes ? "yes" : "");
    if (job->body_refusal != 0)
        buf_printf(script, "unstored=%d\n", job->body_refusal);
    append_functions(script);
    buf_append_text(script, "begin\n");
    for (size_t i = 0; i < job->count; i++)
        append_operation(script, job, i);
    buf_append_text(script, "finish\n");
}

static void parse_answers(const struct job *job, char *at)
{
    struct files_batch *batch = job->batch;
    for (batch->tried = 0; batch->tried < job->count;) {
        const uint64_t number = strtoull(at, &at, 10);
        const uint64_t refusal = strtoull(at, &at, 10);
        const uint64_t kept = strtoull(at, &at, 10);
        if (number != batch->operations[batch->tried].number || refusal > EHWPOISON ||
            kept > KEPT_CONFLICT || *at != '\n')
            return;
        batch->results[batch->tried++] =
            (struct file_result){.refusal = (int)refusal, .kept = (enum file_kept)kept};
        if (refusal)
            return;
    }
}

/* Sets `*has_room` if the last operation was refused for want of room that has now been made. */
static int run_job(struct task *task, const struct script_runner *runner, struct files_batch *batch,
                   bool *has_room, struct error *error)
{
    struct job job = {.batch = batch, .count = count_that_fits(batch), .large = -1};
    struct body_source bodies = find_bodies(task, &job, runner->size_max);
    bodies.progress = batch->progress;
    struct buf lines = {0};
    struct buf out = {0};
    append_batch(&lines, &job, runner->prunes);
    int result = task_is_cancelled(task)
                     ? error_set(error, ECANCELED, "interrupted")
                     : runner->run(task, runner->context, &bodies, buf_text(&lines), &out, error);
    parse_answers(&job, buf_text(&out));
    *has_room = batch->tried > 0 && batch->results[batch->tried - 1].refusal == ENOSPC &&
                text_ends_with(buf_text(&out), "room\n");
    if (batch->tried > 0)
        result = 0;
    else if (result == 0)
        result = error_set(error, EPROTO, "%s: its shell gave an answer that makes no sense",
                           runner->title);
    buf_free(&out);
    buf_free(&lines);
    buf_free(&job.bodies);
    file_close(&job.large);
    return result;
}

int script_apply(struct task *task, const struct script_runner *runner, struct files_batch *batch,
                 struct error *error)
{
    for (int clearings = 0;; clearings++) {
        bool has_room = false;
        const int result = run_job(task, runner, batch, &has_room, error);
        if (!has_room || clearings == CLEARINGS_MAX)
            return result;
        if (--batch->tried > 0)
            return 0;
    }
}
