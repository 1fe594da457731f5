#include "cli/mount/kept.h"

#include "client/sandbox/directory.h"
#include "core/base/map.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "fs/store/shelf.h"

#include <string.h>
#include <sys/stat.h>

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

void kept_list_all(struct task *task, struct client *client, struct conflicts *found)
{
    struct map *known = map_new();
    for (size_t i = 0; i < found->count; i++)
        map_put_text(known, found->items[i].id, found);
    struct task_group *tasks = task_group_new(task_loop(task));
    struct sandbox **all = directory_all(client);
    for (size_t i = 0; all[i]; i++) {
        const struct listing listing = {all[i], found, known};
        if (shelf_exists(all[i]))
            task_group_spawn(tasks, list_one, mem_copy(&listing, sizeof listing));
    }
    task_group_wait(task, tasks, 0, CLOCK_NEVER);
    task_group_close(task, tasks);
    free(all);
    map_free(known, NULL);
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

static void take_mode(void *context, const struct files_listing *listing)
{
    struct file_operation *save = context;
    for (size_t i = 0; i < listing->count; i++) {
        const struct files_child *child = &listing->children[i];
        if (child->entry.type == FILE_REGULAR && text_equals(child->name, path_name(save->path)))
            save->mode = child->entry.mode;
    }
}

static int save_file(struct task *task, struct files *files, struct file_operation *save,
                     struct error *error)
{
    char *parent = path_parent(save->path);
    const struct files_survey survey = {
        .directories = &(struct files_directory){.path = parent},
        .count = 1,
        .required = 1,
        .listed = take_mode,
        .context = save,
    };
    int result = files_list(task, files, &waking, &survey, error);
    free(parent);
    struct file_result outcome = {0};
    struct files_batch batch = {
        .journal = random_u64(), .operations = save, .count = 1, .results = &outcome};
    if (result == 0)
        result = files_apply(task, files, &waking, &batch, error);
    if (result == 0 && outcome.refusal)
        result = error_set(error, outcome.refusal, "cannot restore %s: %s", save->path,
                           strerror(outcome.refusal));
    return result;
}

int kept_restore(struct task *task, struct client *client, const struct conflict *version,
                 const char *body, struct error *error)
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
        .body = status.st_size ? body : NULL,
        .size = (uint64_t)status.st_size,
    };
    struct files *files = NULL;
    int result = open_files(task, client, version, &files, error);
    if (result == 0)
        result = save_file(task, files, &save, error);
    files_close(task, files);
    return result;
}
