/* Copying from a sandbox: what the local path that the user typed stands for. */
#include "client/copy/download.h"
#include "core/base/file.h"
#include "core/base/path.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct source {
    char *path;
    struct file_entry entry;
};

static int download_into(struct task *task, struct transfer *transfer, const struct source *source,
                         const char *directory, const char *name, struct error *error)
{
    const char *place = directory[0] == '\0' ? "." : directory;
    const int made = file_make_open_directories(place);
    int top = open(place, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (top < 0)
        return error_set(error, made < 0 ? made : errno, "cannot copy into %s: %s", place,
                         strerror(made < 0 ? -made : errno));
    const int result = download_run(task, transfer, source->path, &source->entry, top, name, error);
    file_close(&top);
    return result;
}

/* A link that the user names is followed. A device or FIFO must not be replaced by a file. */
static int download_as(struct task *task, struct transfer *transfer, const struct source *source,
                       const struct stat *existing, struct error *error)
{
    const char *typed = transfer->request->local;
    if (existing && !S_ISREG(existing->st_mode))
        return error_set(
            error, EINVAL,
            "%s is no file or directory; for a stream, use easel exec NAME -- cat PATH", typed);
    char *path = existing ? realpath(typed, NULL) : mem_string(typed);
    if (!path)
        return error_errno(error, "cannot copy to %s", typed);
    for (size_t end = strlen(path); end > 1 && path[end - 1] == '/'; end--)
        path[end - 1] = '\0';
    char *directory = path_parent(path);
    const int result = download_into(task, transfer, source, directory, path_name(path), error);
    free(directory);
    free(path);
    return result;
}

static int place(struct task *task, struct transfer *transfer, const struct source *source,
                 struct error *error)
{
    const struct copy_request *request = transfer->request;
    const char *title = sandbox_title(transfer->sandbox);
    const bool is_directory = source->entry.type == FILE_DIRECTORY;
    if (source->entry.type == FILE_ABSENT)
        return error_set(error, ENOENT, "%s has no file %s", title, request->remote);
    if (is_directory && !request->is_recursive)
        return error_set(error, EISDIR, "%s:%s is a directory: add -r", title, request->remote);
    if (is_directory && request->is_contents)
        return download_into(task, transfer, source, request->local, "", error);
    struct stat status;
    const bool exists = stat(request->local, &status) == 0;
    if (request->into_directory || (exists && S_ISDIR(status.st_mode)))
        return download_into(task, transfer, source, request->local, path_name(request->remote),
                             error);
    return download_as(task, transfer, source, exists ? &status : NULL, error);
}

int copy_from_sandbox(struct task *task, struct sandbox *sandbox,
                      const struct copy_request *request, struct error *error)
{
    struct transfer transfer;
    struct source source = {0};
    int result = transfer_begin(task, &transfer, sandbox, request, error);
    if (result == 0)
        result =
            transfer_resolve(task, &transfer, request->remote, &source.path, &source.entry, error);
    if (result == 0)
        result = place(task, &transfer, &source, error);
    free(source.path);
    return transfer_end(task, &transfer, result, error);
}
