#include "client/copy/transfer.h"

#include "core/base/path.h"
#include "core/base/text.h"

#include <string.h>

enum { LOOKUPS_MAX = 64 };

int transfer_begin(struct task *task, struct transfer *transfer, struct sandbox *sandbox,
                   const struct copy_request *request, struct error *error)
{
    *transfer = (struct transfer){
        .sandbox = sandbox,
        .request = request,
        .access = {ACCESS_WAKES, "easel cp"},
        .files = files_open(sandbox, true, NULL),
    };
    return files_connect(task, transfer->files, &transfer->access, &transfer->traits, error);
}

int transfer_end(struct task *task, struct transfer *transfer, int result, struct error *error)
{
    files_close(task, transfer->files);
    if (transfer->failures == 1 && result == 0)
        return error_from(error, &transfer->first_failure);
    if (transfer->failures == 1)
        client_notice(sandbox_client(transfer->sandbox), "%s", transfer->first_failure.text);
    if (transfer->failures > 1 && result == 0)
        return error_set(error, EIO, "entries not copied: %zu", transfer->failures);
    return result;
}

static const char *describe(const struct transfer *transfer, int code)
{
    if (code == EFBIG && !transfer->traits.guest)
        return "without the guest a file can have at most 32 MiB";
    if (code == ENOTSUP && !transfer->traits.guest)
        return "without the guest this needs a shell in the sandbox";
    if (code == TRANSFER_GUARDED_LINK)
        return "the mount's guard hides a link that leads out of an untrusted sandbox: 'easel "
               "fork' "
               "copies a whole sandbox, and 'easel cp -r A:DIR B:DIR' a part";
    if (code == ENODEV)
        return "it is no file, directory or symlink; for a stream, use easel exec";
    return code == ESTALE ? "it was replaced meanwhile" : strerror(code);
}

/* The first is held back: if it stays the only one, it is the command's one line of error. */
void transfer_skip(struct transfer *transfer, const char *path, int code)
{
    const struct client *client = sandbox_client(transfer->sandbox);
    struct error failure;
    error_format(&failure, code, "%s: cannot copy %.300s: %s", sandbox_title(transfer->sandbox),
                 path[0] ? path : ".", describe(transfer, abs(code)));
    if (++transfer->failures == 1)
        transfer->first_failure = failure;
    if (transfer->failures == 2)
        client_notice(client, "%s", transfer->first_failure.text);
    if (transfer->failures >= 2)
        client_notice(client, "%s", failure.text);
}

static void on_moved(void *context, uint64_t bytes_so_far)
{
    const struct transfer *transfer = context;
    const struct copy_request *request = transfer->request;
    if (request->progressed)
        request->progressed(request->context, transfer->done + bytes_so_far, transfer->total);
}

struct body_progress transfer_progress(struct transfer *transfer)
{
    return (struct body_progress){on_moved, transfer};
}

void transfer_advance(struct transfer *transfer, uint64_t bytes)
{
    transfer->done += bytes;
    on_moved(transfer, 0);
}

struct lookup {
    const char *name;
    int refusal;
    struct file_entry entry;
    char *target;
};

static void find_child(void *context, const struct files_listing *listing)
{
    struct lookup *lookup = context;
    lookup->refusal = listing->refusal;
    for (size_t i = 0; i < listing->count; i++) {
        if (!text_equals(listing->children[i].name, lookup->name))
            continue;
        lookup->entry = listing->children[i].entry;
        free(lookup->target);
        lookup->target = mem_string(lookup->entry.target);
        lookup->entry.target = NULL;
    }
}

/* The path that a link in `directory` leads to, or NULL if that is not under the root. */
static char *follow(const char *root, const char *directory, const char *target)
{
    const bool is_absolute = target[0] == '/';
    const char *rest = is_absolute ? path_below(root, target) : target;
    char *path = rest ? mem_string(is_absolute ? "" : directory) : NULL;
    while (path && *rest != '\0') {
        const size_t length = strcspn(rest, "/");
        char *name = mem_copy(rest, length);
        char *before = path;
        if (text_equals(name, ".."))
            path = before[0] == '\0' ? NULL : path_parent(before);
        else
            path = path_join(before, text_equals(name, ".") ? "" : name);
        free(before);
        free(name);
        rest += length + (rest[length] == '/');
    }
    return path;
}

struct resolution {
    char *head; /* what is being looked up */
    char *tail; /* what comes after it */
    bool is_done;
    struct file_entry entry;
};

static void move_to(struct resolution *resolution, char *head, char *tail)
{
    free(resolution->head);
    free(resolution->tail);
    resolution->head = head;
    resolution->tail = tail;
}

/* The whole path is tried first. Only where a parent is no directory does the search step back. */
static int take_lookup(const struct transfer *transfer, struct resolution *resolution,
                       const char *parent, const struct lookup *lookup, struct error *error)
{
    const char *title = sandbox_title(transfer->sandbox);
    if (lookup->refusal == ENOTDIR && parent[0] != '\0') {
        move_to(resolution, mem_string(parent), path_join(lookup->name, resolution->tail));
    } else if (lookup->refusal != 0 && lookup->refusal != ENOENT) {
        return error_set(error, EIO, "%s: cannot look for %s: %s", title, resolution->head,
                         strerror(lookup->refusal));
    } else if (lookup->target) {
        char *path = follow(sandbox_settings(transfer->sandbox)->root, parent, lookup->target);
        if (!path)
            return error_set(error, EACCES, "%s: %s is a link that leads out of the root", title,
                             resolution->head);
        move_to(resolution, path_join(path, resolution->tail), mem_string(""));
        free(path);
    } else if (resolution->tail[0] != '\0') {
        return error_set(error, ENOTDIR, "%s: %s is not a directory", title, resolution->head);
    } else {
        resolution->entry = lookup->entry;
        resolution->is_done = true;
    }
    return 0;
}

static int look_up(struct task *task, struct transfer *transfer, struct resolution *resolution,
                   struct error *error)
{
    char *parent = path_parent(resolution->head);
    struct lookup lookup = {.name = path_name(resolution->head)};
    const struct files_directory directory = {.path = parent};
    const struct files_list_request request = {&directory, 1, 1, 0, find_child, &lookup};
    int result = files_list(task, transfer->files, &transfer->access, &request, error);
    if (result == 0)
        result = take_lookup(transfer, resolution, parent, &lookup, error);
    free(lookup.target);
    free(parent);
    return result;
}

int transfer_resolve(struct task *task, struct transfer *transfer, const char *path,
                     char **resolved, struct file_entry *entry, struct error *error)
{
    struct resolution resolution = {
        .head = mem_string(path),
        .tail = mem_string(""),
        .entry = {.type = FILE_DIRECTORY, .mode = 0755},
    };
    int result = 0;
    for (int count = 0; result == 0 && !resolution.is_done && resolution.head[0] != '\0'; count++) {
        result = count < LOOKUPS_MAX
                     ? look_up(task, transfer, &resolution, error)
                     : error_set(error, ELOOP, "%s: %s leads through too many links",
                                 sandbox_title(transfer->sandbox), path);
    }
    *resolved = resolution.head;
    *entry = resolution.entry;
    free(resolution.tail);
    return result;
}
