#include "cli/mount/kept.h"

#include "cli/mount/mounts.h"
#include "client/sandbox/directory.h"
#include "core/base/file.h"
#include "core/base/map.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/files/digest.h"
#include "fs/store/journal_folders.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const struct access waking = {ACCESS_WAKES, "easel conflicts"};

struct listing {
    struct sandbox *sandbox;
    struct conflicts *found;
    struct map *known; /* ids */
};

static void add_kept(void *context, const struct files_kept *kept)
{
    const struct listing *listing = context;
    struct conflict version =
        conflicts_describe(conflicts_owner(listing->sandbox), CONFLICT_KEPT, kept->path, kept->id);
    version.time_ms = kept->time / 1000000;
    if (map_put_text(listing->known, version.id, listing->found))
        conflict_free(&version);
    else
        conflicts_add(listing->found, version);
}

static void list_one(struct task *task, void *argument)
{
    struct listing *listing = argument;
    struct files *files = files_open(listing->sandbox, true, NULL);
    const struct access quiet = {.intent = ACCESS_QUIET};
    struct error error = {0};
    const int result = files_kept_list(task, files, &quiet, add_kept, listing, &error);
    struct client *client = sandbox_client(listing->sandbox);
    if (result == FILES_ASLEEP)
        client_notice(client,
                      "%s is suspended, so its kept versions are left out; 'easel resume' it",
                      sandbox_title(listing->sandbox));
    else if (result < 0 && result != FILES_GONE)
        client_notice(client, "%s", error.text);
    files_close(task, files);
    free(listing);
}

void kept_list_all(struct task *task, struct client *client, struct saves *saves,
                   struct conflicts *found)
{
    struct map *known = map_new();
    for (size_t i = 0; i < found->count; i++)
        map_put_text(known, found->items[i].id, found);
    struct task_group *tasks = task_group_new(task_loop(task));
    struct sandbox **all = directory_all(client);
    for (size_t i = 0; all[i]; i++) {
        const struct listing listing = {all[i], found, known};
        if (journal_folders_exist(all[i]))
            task_group_spawn(tasks, list_one, mem_copy(&listing, sizeof listing));
    }
    task_group_wait(task, tasks, 0, CLOCK_NEVER);
    task_group_close(task, tasks);
    free(all);
    map_free(known, NULL);
    struct error error = {0};
    if (saves && saves_list(saves, SAVES_REPLACED, found, &error) < 0)
        client_notice(client, "%s", error.text);
}

static int open_files(struct task *task, struct client *client, const struct conflict *version,
                      struct files **files, struct error *error)
{
    char *name = mem_format("%s@%s", version->sandbox_id, version->provider);
    struct sandbox *sandbox = NULL;
    int result = directory_find(task, client, name, &sandbox, error);
    if (result == -ENOENT)
        result =
            error_set(error, ENOENT, "%s is gone; 'easel conflicts show %s' prints the content",
                      version->sandbox, version->id);
    if (result == 0)
        *files = files_open(sandbox, true, NULL);
    free(name);
    return result;
}

int kept_read(struct task *task, struct client *client, const struct conflict *version, int fd,
              struct error *error)
{
    struct files *files = NULL;
    int result = open_files(task, client, version, &files, error);
    if (result == 0)
        result = files_kept_read(task, files, &waking, version->origin, fd, error);
    files_close(task, files);
    return result;
}

int kept_drop(struct task *task, struct client *client, const struct conflict *version,
              struct error *error)
{
    struct files *files = NULL;
    int result = open_files(task, client, version, &files, error);
    if (result == 0)
        result = files_kept_drop(task, files, &waking, version->origin, error);
    files_close(task, files);
    return result;
}

int kept_open_scratch(int *fd, struct error *error)
{
    char *folder = NULL;
    int result = places_directory(PLACE_CACHE, "", &folder, error);
    if (result < 0)
        return result;
    char *path = path_join(folder, "kept-XXXXXX");
    if ((*fd = mkostemp(path, O_CLOEXEC)) < 0 || unlink(path) < 0)
        result = error_errno(error, "cannot write in %s", folder);
    free(path);
    free(folder);
    return result;
}

int kept_load_patch(const char *body, uint64_t source_size, struct patch *patch, int *fd,
                    struct error *error)
{
    *fd = open(body, O_RDONLY | O_CLOEXEC);
    const int result = *fd < 0 ? -errno : patch_load(patch, *fd, UINT64_MAX, source_size);
    return result < 0 ? error_set(error, result, "cannot read %s: %s", body, strerror(-result)) : 0;
}

int kept_read_current(struct task *task, struct client *client, const struct conflict *version,
                      size_t limit, struct buf *content, bool *exists, struct error *error)
{
    struct files *files = NULL;
    struct files_range range = {.path = version->path, .size = limit + 1, .fd = -1};
    int result = open_files(task, client, version, &files, error);
    if (result == 0)
        result = kept_open_scratch(&range.fd, error);
    if (result == 0) {
        mounts_sync(task, NULL, false, NULL);
        result = files_read(task, files, &waking, &range, error);
    }
    *exists = range.refusal != ENOENT;
    if (result == 0 && range.refusal && *exists)
        result = error_set(error, range.refusal, "cannot read %s: %s", version->path,
                           range.refusal == EINVAL || range.refusal == ELOOP
                               ? "it is not a regular file now"
                               : strerror(range.refusal));
    else if (result == 0 && *exists)
        result = file_read_fd(range.fd, limit, content, error);
    file_close(&range.fd);
    files_close(task, files);
    return result;
}

static void take_present(void *context, const struct files_listing *listing)
{
    struct file_operation *save = context;
    for (size_t i = 0; i < listing->count; i++) {
        const struct files_child *child = &listing->children[i];
        if (child->entry.type == FILE_REGULAR && text_equals(child->name, path_name(save->path))) {
            save->mode = child->entry.mode;
            save->source_size = child->entry.size;
            save->source_mtime = child->entry.mtime;
        }
    }
}

static int record_displaced(struct task *task, struct files *files, const struct conflict *version,
                            struct files_kept_id id, struct error *error)
{
    const struct conflict_owner owner = {version->provider, version->sandbox_id, version->sandbox};
    struct conflict conflict = conflicts_describe(owner, CONFLICT_DISPLACED, version->path, id);
    char *folder = NULL, *body = NULL;
    int fd = -1;
    int result = places_directory(PLACE_STATE, "merges", &folder, error);
    if (result == 0) {
        body = path_join(folder, conflict.id);
        result = file_open_private(body, O_TRUNC, &fd, error);
    }
    if (result == 0)
        result = files_kept_read(task, files, &waking, id, fd, error);
    if (result == 0)
        result = conflicts_record(&conflict, body, error);
    if (result == 0)
        mounts_name_conflict(&conflict);
    else if (body)
        unlink(body);
    file_close(&fd);
    free(body);
    free(folder);
    conflict_free(&conflict);
    return result < 0 ? error_prefix(error, result,
                                     "%s was saved over a newer version, which only 'easel "
                                     "conflicts --all' lists",
                                     version->path)
                      : 0;
}

/* Makes it write the parts in its body into the file as that is now. */
static int make_ranged(struct file_operation *save, struct error *error)
{
    struct patch patch = {0};
    int fd = -1;
    const int result = kept_load_patch(save->body, save->source_size, &patch, &fd, error);
    if (result == 0)
        patch_describe(&patch, save);
    file_close(&fd);
    patch_free(&patch);
    return result;
}

static int put_file(struct task *task, struct files *files, const struct conflict *version,
                    struct file_operation *save, struct error *error)
{
    char *parent = path_parent(save->path);
    const struct files_list_request request = {
        .directories = &(struct files_directory){.path = parent},
        .count = 1,
        .required = 1,
        .listed = take_present,
        .context = save,
    };
    int result = files_list(task, files, &waking, &request, error);
    free(parent);
    if (result == 0 && version->is_partial)
        result = make_ranged(save, error);
    struct file_result outcome = {0};
    struct files_batch batch = {
        .journal = random_u64(), .floor = 1, .operations = save, .count = 1, .results = &outcome};
    if (result == 0) {
        mounts_excuse(task, version->provider, version->sandbox_id, save->path);
        result = files_apply(task, files, &waking, &batch, error);
    }
    free((struct file_piece *)save->delta.pieces);
    if (result == 0 && outcome.refusal == FILE_SOURCE_GONE)
        result =
            error_set(error, EBUSY, "%s is being written in the sandbox; try again", save->path);
    else if (result == 0 && outcome.refusal)
        result = error_set(error, outcome.refusal, "cannot save %s: %s", save->path,
                           strerror(outcome.refusal));
    if (result == 0 && outcome.kept == KEPT_CONFLICT)
        result = record_displaced(task, files, version,
                                  (struct files_kept_id){batch.journal, save->number}, error);
    return result;
}

static int save_file(struct task *task, struct client *client, const struct conflict *version,
                     const char *body, struct file_expectation expected, struct error *error)
{
    struct stat status;
    if (stat(body, &status) < 0)
        return error_errno(error, "cannot read %s", body);
    struct file_operation save = {
        .number = 1,
        .kind = FILE_PUT,
        .path = version->path,
        .mode = 0644,
        .mtime = clock_wall_ms() * 1000000,
        .expected = expected,
        .body = status.st_size ? body : NULL,
        .size = (uint64_t)status.st_size,
    };
    struct files *files = NULL;
    int result = open_files(task, client, version, &files, error);
    if (result == 0) {
        /* Otherwise a save that is on its way would land on top of it. */
        mounts_sync(task, NULL, false, NULL);
        result = put_file(task, files, version, &save, error);
    }
    files_close(task, files);
    if (result == 0)
        mounts_sync(task, NULL, false, NULL);
    return result;
}

static struct file_expectation expect(const struct buf *content)
{
    if (!content)
        return (struct file_expectation){.kind = EXPECT_ABSENT};
    return digest_expectation(content->data, content->length);
}

int kept_replace(struct task *task, struct client *client, const struct conflict *version,
                 const struct buf *expected, const struct buf *content, struct error *error)
{
    int fd = -1;
    int result = kept_open_scratch(&fd, error);
    if (result == 0)
        result = file_write_all(fd, content->data, content->length, error);
    char *body = mem_format("/proc/self/fd/%d", fd);
    if (result == 0)
        result = save_file(task, client, version, body, expect(expected), error);
    free(body);
    file_close(&fd);
    return result;
}

int kept_restore(struct task *task, struct client *client, const struct conflict *version,
                 const char *body, struct error *error)
{
    const struct file_expectation anything = {.kind = EXPECT_ANYTHING};
    return save_file(task, client, version, body, anything, error);
}
