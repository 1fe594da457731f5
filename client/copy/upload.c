/* Copying to a sandbox: the local tree becomes a list of operations, sent in batches. */
#include "client/copy/exclusion.h"
#include "client/copy/transfer.h"
#include "core/base/path.h"
#include "core/base/random.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { BATCH_BYTES = 64 * 1024 * 1024 };

struct plan {
    struct transfer *transfer;
    uint64_t journal;
    struct file_operation *operations;
    size_t count;
    size_t capacity;
};

static struct file_operation *add_operation(struct plan *plan, enum file_operation_kind kind,
                                            const char *path, const struct stat *status)
{
    plan->operations =
        mem_grow(plan->operations, &plan->capacity, plan->count + 1, sizeof *plan->operations);
    struct file_operation *operation = &plan->operations[plan->count++];
    *operation = (struct file_operation){
        .number = plan->count,
        .kind = kind,
        .path = mem_string(path),
        .mode = status->st_mode & ACCESSPERMS,
        .mtime = status->st_mtim.tv_sec * 1000000000 + status->st_mtim.tv_nsec,
        .expected = {.kind = EXPECT_ANYTHING, .ours = true},
    };
    return operation;
}

/* These return 0, or the errno for which the entry is left out. */

static int plan_file(struct plan *plan, const FTSENT *entry, const char *path)
{
    const uint64_t size = (uint64_t)entry->fts_statp->st_size;
    if (size > plan->transfer->traits.size_max)
        return EFBIG;
    if (access(entry->fts_path, R_OK) < 0)
        return errno;
    struct file_operation *operation = add_operation(plan, FILE_PUT, path, entry->fts_statp);
    operation->body = size > 0 ? mem_string(entry->fts_path) : NULL;
    operation->size = size;
    plan->transfer->total += size;
    return 0;
}

static int plan_link(struct plan *plan, const FTSENT *entry, const char *path)
{
    char target[PATH_LENGTH_LIMIT];
    const ssize_t length = readlink(entry->fts_path, target, sizeof target);
    if (length < 0)
        return errno == EACCES ? TRANSFER_GUARDED_LINK : errno;
    add_operation(plan, FILE_SYMLINK_TO, path, entry->fts_statp)->other =
        mem_copy(target, (size_t)length);
    return 0;
}

/* A tree's socket holds nothing, and must not undo `new --copy`: git's file monitor leaves one. */
static int plan_special(const struct plan *plan, const FTSENT *entry)
{
    if (!S_ISSOCK(entry->fts_statp->st_mode) || entry->fts_level == FTS_ROOTLEVEL)
        return ENODEV;
    client_notice(sandbox_client(plan->transfer->sandbox), "the socket %.300s is left out",
                  entry->fts_path);
    return 0;
}

/* A directory stays writable until it has been filled. */
static int plan_entry(struct plan *plan, const FTSENT *entry, const char *path)
{
    if (strlen(path) > PATH_LENGTH_LIMIT)
        return ENAMETOOLONG;
    switch (entry->fts_info) {
    case FTS_F:
        return plan_file(plan, entry, path);
    case FTS_SL:
    case FTS_SLNONE:
        return plan_link(plan, entry, path);
    case FTS_D:
        if (path[0] != '\0')
            add_operation(plan, FILE_MKDIR, path, entry->fts_statp)->mode |= S_IRWXU;
        return 0;
    case FTS_DP:
        if (path[0] != '\0' && (entry->fts_statp->st_mode & S_IRWXU) != S_IRWXU)
            add_operation(plan, FILE_CHMOD, path, entry->fts_statp);
        return 0;
    case FTS_DEFAULT:
        return plan_special(plan, entry);
    default:
        return entry->fts_errno != 0 ? entry->fts_errno : ELOOP;
    }
}

static int make_plan(struct plan *plan, const char *destination, struct error *error)
{
    char *const sources[] = {(char *)plan->transfer->request->local, NULL};
    FTS *walk = fts_open(sources, FTS_PHYSICAL | FTS_COMFOLLOW | FTS_NOCHDIR, NULL);
    if (!walk)
        return error_errno(error, "cannot read %s", sources[0]);
    size_t top_length = 0;
    for (FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk)) {
        if (entry->fts_level == FTS_ROOTLEVEL)
            top_length = entry->fts_pathlen;
        const char *below = entry->fts_path + top_length;
        below += strspn(below, "/");
        if (exclusion_covers(plan->transfer->request->exclusions, below,
                             entry->fts_info != FTS_NS && S_ISDIR(entry->fts_statp->st_mode))) {
            fts_set(walk, entry, FTS_SKIP);
            continue;
        }
        char *path = path_join(destination, below);
        const int refusal = plan_entry(plan, entry, path);
        if (refusal != 0)
            transfer_skip(plan->transfer, entry->fts_path, refusal);
        free(path);
    }
    fts_close(walk);
    return 0;
}

/* What belongs below a directory that could not be made might go through a link of that name. */
static size_t after_refusal(const struct plan *plan, size_t next, int refusal)
{
    const char *refused = plan->operations[next - 1].path;
    transfer_skip(plan->transfer, refused, refusal);
    while (next < plan->count && path_below(refused, plan->operations[next].path))
        next++;
    return next;
}

static int carry_out(struct task *task, const struct plan *plan, struct error *error)
{
    struct transfer *transfer = plan->transfer;
    struct file_result *results = mem_alloc(FILES_BATCH_MAX, sizeof *results);
    int result = 0;
    for (size_t next = 0; next < plan->count;) {
        struct files_batch batch = {
            .journal = plan->journal,
            .machine = transfer->traits.machine,
            .operations = plan->operations + next,
            .results = results,
            .progress = transfer_progress(transfer),
        };
        const size_t most = SMALLER(plan->count - next, (size_t)FILES_BATCH_MAX);
        for (uint64_t bytes = 0; batch.count < most && bytes < BATCH_BYTES;)
            bytes += batch.operations[batch.count++].size;
        result = files_apply(task, transfer->files, &transfer->access, &batch, error);
        if (result < 0)
            break;
        for (size_t i = 0; i < batch.tried; i++)
            transfer_advance(transfer, batch.operations[i].size);
        next += batch.tried;
        if (results[batch.tried - 1].refusal != 0)
            next = after_refusal(plan, next, results[batch.tried - 1].refusal);
    }
    free(results);
    return result;
}

static void free_plan(struct plan *plan)
{
    for (size_t i = 0; i < plan->count; i++) {
        free((char *)plan->operations[i].path);
        free((char *)plan->operations[i].other);
        free((char *)plan->operations[i].body);
    }
    free(plan->operations);
}

static int choose_destination(struct task *task, struct transfer *transfer, char **destination,
                              struct error *error)
{
    const struct copy_request *request = transfer->request;
    struct file_entry entry;
    const int result =
        transfer_resolve(task, transfer, request->remote, destination, &entry, error);
    if (result < 0 || request->is_contents)
        return result;
    if (entry.type == FILE_DIRECTORY || request->into_directory) {
        char *source = mem_string(request->local);
        for (size_t end = strlen(source); end > 0 && source[end - 1] == '/'; end--)
            source[end - 1] = '\0';
        char *directory = *destination;
        *destination = path_join(directory, path_name(source));
        free(directory);
        free(source);
    }
    return 0;
}

static int check_source(const struct copy_request *request, struct error *error)
{
    struct stat status;
    if (stat(request->local, &status) < 0)
        return error_errno(error, "cannot copy %s", request->local);
    if (S_ISDIR(status.st_mode) && !request->is_recursive)
        return error_set(error, EISDIR, "%s is a directory: add -r", request->local);
    return 0;
}

int copy_to_sandbox(struct task *task, struct sandbox *sandbox, const struct copy_request *request,
                    struct error *error)
{
    int result = check_source(request, error);
    if (result < 0)
        return result;
    struct transfer transfer;
    struct plan plan = {.transfer = &transfer, .journal = random_u64() | 1};
    char *destination = NULL;
    result = transfer_begin(task, &transfer, sandbox, request, error);
    if (result == 0)
        result = choose_destination(task, &transfer, &destination, error);
    if (result == 0)
        result = make_plan(&plan, destination, error);
    if (result == 0)
        result = carry_out(task, &plan, error);
    free_plan(&plan);
    free(destination);
    return transfer_end(task, &transfer, result, error);
}
