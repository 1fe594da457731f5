#include "client/files/files.h"

#include "client/files/backend.h"
#include "core/base/path.h"

#include <string.h>

struct way {
    const struct files_backend *backend; /* NULL: not available */
    void *self;
};

struct files {
    struct sandbox *sandbox;
    struct files_observer observer;
    struct way guest;
    struct way endpoints;
    const struct way *chosen;
};

static void ignore_changes(void *context, const struct files_change *changes, size_t count)
{
    (void)context, (void)changes, (void)count;
}

static void ignore_gap(void *context)
{
    (void)context;
}

static void ignore_state(void *context, enum files_state state)
{
    (void)context, (void)state;
}

static struct way open_way(struct sandbox *sandbox, const struct files_backend *backend,
                           const struct files_observer *observer)
{
    return (struct way){backend, backend->open(sandbox, observer)};
}

struct files *files_open(struct sandbox *sandbox, bool use_guest,
                         const struct files_observer *observer)
{
    struct files *files = MEM_NEW(struct files);
    files->sandbox = sandbox;
    files->observer =
        observer ? *observer : (struct files_observer){ignore_changes, ignore_gap, ignore_state, 0};
    if (use_guest)
        files->guest = open_way(sandbox, &files_guest_backend, observer ? &files->observer : NULL);
    if (provider_can(sandbox_provider(sandbox), PROVIDER_ENDPOINTS))
        files->endpoints = open_way(sandbox, &files_endpoints_backend, &files->observer);
    files->chosen = files->guest.backend ? &files->guest : &files->endpoints;
    return files;
}

void files_close(struct task *task, struct files *files)
{
    if (!files)
        return;
    if (files->guest.backend)
        files->guest.backend->close(task, files->guest.self);
    if (files->endpoints.backend)
        files->endpoints.backend->close(task, files->endpoints.self);
    free(files);
}

/* Whether a call that ended with `result` on `way` is worth making again on the endpoints. */
static bool falls_back(struct files *files, const struct way *way, int result)
{
    if (result != -ENOTSUP || way != &files->guest || !files->endpoints.backend)
        return false;
    if (files->chosen == &files->guest)
        files->observer.gap(files->observer.context);
    files->chosen = &files->endpoints;
    return true;
}

int files_connect(struct task *task, struct files *files, const struct access *access,
                  struct files_traits *traits, struct error *error)
{
    const struct way *way = files->chosen;
    if (!way->backend)
        return error_set(error, ENOTSUP,
                         "%s: its files can only be reached through the guest; mount it without "
                         "--no-guest",
                         sandbox_title(files->sandbox));
    const int result = way->backend->connect(task, way->self, access, traits, error);
    if (!falls_back(files, way, result))
        return result;
    return files->endpoints.backend->connect(task, files->endpoints.self, access, traits, error);
}

/* The body of every call: makes contact, then calls `member` on the backend that answered. */
#define FORWARD(member, ...)                                                                       \
    for (;;) {                                                                                     \
        struct files_traits traits;                                                                \
        int result = files_connect(task, files, access, &traits, error);                           \
        if (result < 0)                                                                            \
            return result;                                                                         \
        const struct way *way = traits.guest ? &files->guest : &files->endpoints;                  \
        result = way->backend->member(task, way->self, access, __VA_ARGS__, error);                \
        if (!falls_back(files, way, result))                                                       \
            return result;                                                                         \
    }

static bool is_valid(const char *path, struct error *error)
{
    return !*path || path_check(path, strlen(path), error) == 0;
}

void files_note_use(struct files *files)
{
    if (files->chosen->backend)
        files->chosen->backend->note_use(files->chosen->self);
}

int files_list(struct task *task, struct files *files, const struct access *access,
               const struct files_list_request *request, struct error *error)
{
    for (size_t i = 0; i < request->count; i++)
        if (!is_valid(request->directories[i].path, error))
            return -EINVAL;
    FORWARD(list, request);
}

int files_fetch(struct task *task, struct files *files, const struct access *access,
                const char *const *paths, size_t count,
                void (*fetched)(void *context, const struct files_content *content), void *context,
                struct error *error)
{
    for (size_t i = 0; i < count; i++)
        if (!is_valid(paths[i], error))
            return -EINVAL;
    FORWARD(fetch, paths, count, fetched, context);
}

int files_read(struct task *task, struct files *files, const struct access *access,
               struct files_range *range, struct error *error)
{
    if (!is_valid(range->path, error))
        return -EINVAL;
    FORWARD(read, range);
}

int files_apply(struct task *task, struct files *files, const struct access *access,
                struct files_batch *batch, struct error *error)
{
    for (size_t i = 0; i < batch->count; i++) {
        const struct file_operation *operation = &batch->operations[i];
        const bool other_is_path = operation->other && operation->kind != FILE_SYMLINK_TO;
        if (!is_valid(operation->path, error) ||
            (other_is_path && !is_valid(operation->other, error)) ||
            (operation->predecessor && !is_valid(operation->predecessor, error)))
            return -EINVAL;
    }
    FORWARD(apply, batch);
}

static int ask_for_lock(struct task *task, struct files *files, const struct access *access,
                        const char *path, struct files_lock_answer *answer, struct error *error)
{
    FORWARD(lock, path, answer);
}

int files_lock(struct task *task, struct files *files, const struct access *access,
               const char *path, struct files_lock **lock, struct file_entry *entry, int *refusal,
               struct error *error)
{
    struct files_lock_answer answer = {0};
    const int result =
        is_valid(path, error) ? ask_for_lock(task, files, access, path, &answer, error) : -EINVAL;
    *lock = answer.lock;
    *entry = answer.entry;
    *refusal = answer.refusal;
    return result;
}

int files_kept_list(struct task *task, struct files *files, const struct access *access,
                    void (*found)(void *context, const struct files_kept *kept), void *context,
                    struct error *error)
{
    FORWARD(kept_list, found, context);
}

int files_kept_read(struct task *task, struct files *files, const struct access *access,
                    struct files_kept_id id, int fd, struct error *error)
{
    FORWARD(kept_read, id, fd);
}

int files_kept_drop(struct task *task, struct files *files, const struct access *access,
                    struct files_kept_id id, struct error *error)
{
    FORWARD(kept_drop, id);
}
