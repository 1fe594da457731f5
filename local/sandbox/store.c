#include "local/sandbox/store.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "local/sandbox/record.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char id_shape[] = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";

struct store {
    char *folder;
    char *trash; /* a sandbox moves here first, so that a crash never leaves half of one */
    struct sandbox **sandboxes;
    size_t count;
    struct task_group *watchers;
};

bool store_is_id(const char *text)
{
    for (const char *shape = id_shape; *shape; shape++, text++)
        if (*shape == '-' ? *text != '-' : !isxdigit((unsigned char)*text))
            return false;
    return !*text;
}

size_t store_count(const struct store *store)
{
    return store->count;
}

struct sandbox *store_at(const struct store *store, size_t index)
{
    return store->sandboxes[index];
}

struct sandbox *store_find(const struct store *store, const char *id)
{
    for (size_t i = 0; i < store->count; i++)
        if (text_equals(sandbox_id(store->sandboxes[i]), id))
            return sandbox_retain(store->sandboxes[i]);
    return NULL;
}

static const char *creation_time(const struct sandbox *sandbox)
{
    const char *time = json_text(sandbox_spec(sandbox), "createdAt");
    return time ? time : "";
}

static void add(struct store *store, struct sandbox *sandbox)
{
    store->sandboxes = mem_resize(store->sandboxes, store->count + 1, sizeof(struct sandbox *));
    size_t at = store->count++;
    for (; at > 0 && strcmp(creation_time(store->sandboxes[at - 1]), creation_time(sandbox)) > 0;
         at--)
        store->sandboxes[at] = store->sandboxes[at - 1];
    store->sandboxes[at] = sandbox;
    task_group_spawn(store->watchers, sandbox_watch_idleness, sandbox_retain(sandbox));
}

static void drop(struct store *store, struct sandbox *sandbox)
{
    size_t kept = 0;
    for (size_t i = 0; i < store->count; i++)
        if (store->sandboxes[i] != sandbox)
            store->sandboxes[kept++] = store->sandboxes[i];
    store->count = kept;
    sandbox_release(sandbox);
}

/* One with a damaged record is listed as failed, so that it can be deleted. */
static int load(struct store *store, const char *id, struct error *error)
{
    char *folder = path_join(store->folder, id);
    cJSON *record = NULL;
    const int result = record_load(folder, &record, error);
    if (result == -EPROTO || (result == -ENOENT && rmdir(folder) == 0))
        free(folder);
    else
        add(store, sandbox_new(folder, record));
    return result == -EPROTO ? result : 0;
}

static void purge(void *path)
{
    struct error error;
    if (file_remove_tree(path, &error) < 0)
        fprintf(stderr, "%s\n", error.text);
}

int store_open(struct task *task, const char *folder, struct store **store, struct error *error)
{
    struct store *opened = *store = MEM_NEW(struct store);
    opened->folder = path_join(folder, "sandboxes");
    opened->trash = path_join(folder, "trash");
    opened->watchers = task_group_new(task_loop(task));
    task_offload(task, purge, opened->trash);
    DIR *listing = opendir(opened->folder);
    if (!listing)
        return errno == ENOENT ? 0 : error_errno(error, "cannot read %s", opened->folder);
    int result = 0;
    for (const struct dirent *entry; result == 0 && (entry = readdir(listing));)
        if (store_is_id(entry->d_name))
            result = load(opened, entry->d_name, error);
    closedir(listing);
    return result;
}

void store_close(struct task *task, struct store *store)
{
    task_group_close(task, store->watchers);
    for (size_t i = 0; i < store->count; i++) {
        sandbox_retire(task, store->sandboxes[i]);
        sandbox_release(store->sandboxes[i]);
    }
    free(store->sandboxes);
    free(store->trash);
    free(store->folder);
    free(store);
}

int store_create(struct task *task, struct store *store, const cJSON *body,
                 struct sandbox **sandbox, struct error *error)
{
    char id[sizeof id_shape];
    random_hex(id, sizeof id);
    for (size_t i = 0; id_shape[i]; i++)
        if (id_shape[i] == '-')
            id[i] = '-';
    struct sandbox *made = sandbox_new(path_join(store->folder, id), record_new(body));
    add(store, sandbox_retain(made));
    int result = file_make_directories(sandbox_folder(made), error);
    if (result == 0)
        result = record_save(sandbox_folder(made), sandbox_spec(made), error);
    if (result == 0)
        result = sandbox_resume(task, made, error);
    if (result == 0) {
        *sandbox = made;
        return 0;
    }
    store_delete(task, store, made, NULL);
    sandbox_release(made);
    return result;
}

int store_delete(struct task *task, struct store *store, struct sandbox *sandbox,
                 struct error *error)
{
    if (!sandbox_retire(task, sandbox))
        return 0;
    char *discarded = path_join(store->trash, sandbox_id(sandbox));
    /* On a full disk there is no room for the trash folder, and deleting must still work. */
    if (file_make_directories(store->trash, NULL) < 0 ||
        rename(sandbox_folder(sandbox), discarded) < 0) {
        free(discarded);
        discarded = mem_string(sandbox_folder(sandbox));
    }
    task_offload(task, purge, discarded);
    const int result = access(discarded, F_OK) == 0
                           ? error_set(error, EIO, "files are left in %s: remove them", discarded)
                           : 0;
    drop(store, sandbox);
    free(discarded);
    return result;
}
