/* A batch takes at most two requests: one upload of all its bodies, and one run of apply.sh. */
#include "client/files/endpoints/plain.h"
#include "client/sandbox/endpoints.h"
#include "client/sandbox/facts.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/files/digest.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#include "client/files/apply_script.h"

enum {
    SCRIPT_OPERATIONS = 200, /* so that a script ends well within the service's minute */
    SCRIPT_PATH_BYTES = 40000,
};

struct job {
    struct files_batch *batch;
    size_t count;      /* of the operations that this script takes */
    struct buf bodies; /* end to end */
    uint32_t cksums[SCRIPT_OPERATIONS];
    int body_refusal; /* if not 0, no body is there and the last operation is refused so */
};

static bool has_body(const struct file_operation *operation)
{
    return operation->kind == FILE_PUT && operation->size > 0;
}

static size_t count_that_fits(const struct files_batch *batch)
{
    uint64_t body_bytes = 0;
    size_t path_bytes = 0, count = 0;
    for (; count < SMALLER(batch->count, SCRIPT_OPERATIONS); count++) {
        const struct file_operation *operation = &batch->operations[count];
        body_bytes += has_body(operation) ? operation->size : 0;
        path_bytes += strlen(operation->path) + (operation->other ? strlen(operation->other) : 0) +
                      (operation->predecessor ? strlen(operation->predecessor) : 0);
        if (count > 0 && (body_bytes > BODY_LIMIT || path_bytes > SCRIPT_PATH_BYTES))
            break;
    }
    return count;
}

static void refuse_first_body(struct job *job, int refusal)
{
    size_t first = 0;
    while (!has_body(&job->batch->operations[first]))
        first++;
    job->count = first + 1;
    job->body_refusal = refusal;
    buf_free(&job->bodies);
}

static int append_body(struct job *job, size_t index)
{
    const struct file_operation *operation = &job->batch->operations[index];
    if (operation->size > BODY_LIMIT)
        return -EFBIG;
    int fd = open(operation->body, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -errno;
    uint8_t *bytes = buf_reserve(&job->bodies, operation->size);
    const int result = file_read_at(fd, bytes, operation->size, 0, NULL);
    file_close(&fd);
    if (result < 0)
        return result;
    buf_commit(&job->bodies, operation->size);
    job->cksums[index] =
        digest_cksum_finish(digest_cksum_add(0, bytes, operation->size), operation->size);
    return 0;
}

static void gather_bodies(void *argument)
{
    struct job *job = argument;
    for (size_t i = 0; i < job->count; i++) {
        const int result = has_body(&job->batch->operations[i]) ? append_body(job, i) : 0;
        if (result < 0 && job->bodies.length > 0)
            job->count = i;
        else if (result < 0)
            refuse_first_body(job, -result);
    }
}

static void append_word(struct buf *script, const char *prefix, const char *word)
{
    buf_printf(script, " %s", prefix);
    text_append_shell_word(script, word);
}

static void append_expectation(struct buf *script, const struct file_expectation *expected)
{
    const char *whose = expected->ours ? "ours" : "theirs";
    if (expected->kind == EXPECT_CONTENT)
        buf_printf(script, " '%s content %" PRIu32 " %" PRIu64 "'", whose, expected->cksum,
                   expected->size);
    else if (expected->kind == EXPECT_TIMES)
        buf_printf(script, " '%s times %" PRIu64 " %" PRId64 "'", whose, expected->size,
                   (int64_t)file_timespec(expected->mtime).tv_sec);
    else
        buf_append_text(script, expected->kind == EXPECT_ABSENT ? " absent" : " any");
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
        [FILE_TOUCH] = "set_time",
        [FILE_COMPARE] = "compare",
    };
    const struct file_operation *operation = &job->batch->operations[index];
    const enum file_operation_kind kind = operation->kind;
    const bool refused = job->body_refusal && has_body(operation);
    buf_printf(script, "run %" PRIu64, operation->number);
    append_expectation(script, &operation->expected);
    buf_printf(script, " %s", refused ? "refused" : functions[kind]);
    append_word(script, "./", operation->path);
    if (refused)
        buf_printf(script, " %d", job->body_refusal);
    else if (kind == FILE_PUT)
        buf_printf(script, " %" PRIu64 " %" PRIu32, operation->size, job->cksums[index]);
    if (kind == FILE_PUT || kind == FILE_CREATE || kind == FILE_MKDIR || kind == FILE_CHMOD)
        buf_printf(script, " %05" PRIo32, operation->mode);
    if (kind == FILE_PUT || kind == FILE_TOUCH)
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

static void append_batch(struct buf *script, const struct plain *plain, const struct job *job)
{
    buf_printf(script, "journal=%016" PRIx64 " first=%" PRIu64 " prune=%s\n", job->batch->journal,
               job->batch->operations[0].number, plain->pruned ? "" : "yes");
    append_functions(script);
    buf_append_text(script, "begin\n");
    for (size_t i = 0; i < job->count; i++)
        append_operation(script, job, i);
    buf_append_text(script, "finish\n");
}

static int upload_bodies(struct task *task, struct plain *plain, const struct access *access,
                         struct job *job, struct buf *script, struct error *error)
{
    char *path = plain_transit_path(plain);
    int result = 0;
    if (job->bodies.length > 0) {
        /* The upload belongs to root, so it is readable by all; the store around it is private. */
        const struct body_source source = {.bytes = job->bodies.data, .size = job->bodies.length};
        result = endpoints_write(task, plain->sandbox, access, path, &source, 0644, error);
    }
    if (result < 0 && !sandbox_is_trouble(result)) {
        /* A refusal is only an errno, and these two say nothing. */
        if (error && (result == -EINVAL || result == -EIO))
            client_notice(sandbox_client(plain->sandbox), "%s", error->text);
        endpoints_delete(task, plain->sandbox, access, path, NULL);
        refuse_first_body(job, -result);
        result = 0;
    }
    plain_assign(script, "staged", job->bodies.length > 0 ? path : "");
    free(path);
    return result;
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

static int run_job(struct task *task, struct plain *plain, const struct access *access,
                   struct job *job, struct buf *script, struct error *error)
{
    append_batch(script, plain, job);
    struct shell_result answer = {0};
    int result = plain_run_script(task, plain, access, script, &answer, error);
    parse_answers(job, buf_text(&answer.out));
    shell_result_free(&answer);
    if (job->batch->tried > 0) {
        plain->pruned = true;
        return 0;
    }
    if (result == 0)
        result = error_set(error, EPROTO, "%s: its shell gave an answer that makes no sense",
                           sandbox_title(plain->sandbox));
    return result;
}

int plain_apply(struct task *task, void *self, const struct access *access,
                struct files_batch *batch, struct error *error)
{
    struct plain *plain = self;
    if (batch->count == 0)
        return 0;
    if (!plain->facts->has_shell) {
        batch->results[0] = (struct file_result){.refusal = ENOTSUP};
        batch->tried = 1;
        return 0;
    }
    struct job job = {.batch = batch, .count = count_that_fits(batch)};
    struct buf script = {0};
    int result = plain_begin_script(task, plain, access, &script, error);
    if (result == 0) {
        task_offload(task, gather_bodies, &job);
        result = upload_bodies(task, plain, access, &job, &script, error);
    }
    buf_free(&job.bodies);
    if (result == 0)
        result = run_job(task, plain, access, &job, &script, error);
    buf_free(&script);
    return result;
}
