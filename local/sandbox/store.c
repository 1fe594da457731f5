#include "local/sandbox/store.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "local/common/guid.h"
#include "local/jail/scratch_jail.h"
#include "local/sandbox/record.h"
#include "local/sandbox/spec.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct store {
    struct folders folders;
    struct images *images;
    struct snapshots *snapshots;
    struct sandbox **sandboxes;
    size_t count;
    size_t drafts;     /* sandboxes that are being filled */
    bool has_overlays; /* one has been seen to work here */
    struct task_group *watchers;
};

const struct folders *store_folders(const struct store *store)
{
    return &store->folders;
}

struct images *store_images(const struct store *store)
{
    return store->images;
}

struct snapshots *store_snapshots(const struct store *store)
{
    return store->snapshots;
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
    char *folder = path_join(store->folders.sandboxes, id);
    cJSON *record = NULL;
    const int result = record_load(folder, &record, error);
    if (result == -EPROTO || (result == -ENOENT && rmdir(folder) == 0))
        free(folder);
    else
        add(store, sandbox_new(&store->folders, folder, record));
    return result == -EPROTO ? result : 0;
}

static int load_all(struct store *store, struct error *error)
{
    struct strings names = {0};
    int result = file_list(store->folders.sandboxes, &names, error);
    if (result == -ENOENT)
        return 0;
    for (size_t i = 0; result == 0 && i < names.count; i++)
        if (guid_is_valid(names.items[i]))
            result = load(store, names.items[i], error);
    strings_free(&names);
    return result;
}

int store_open(struct task *task, const char *folder, struct store **store, struct error *error)
{
    struct store *opened = *store = MEM_NEW(struct store);
    opened->folders = (struct folders){
        .sandboxes = path_join(folder, "sandboxes"),
        .images = path_join(folder, "images"),
        .secrets = path_join(folder, "secrets"),
        .scratch = path_join(folder, "trash"),
    };
    opened->snapshots = snapshots_new(opened->folders.scratch);
    opened->watchers = task_group_new(task_loop(task));
    struct error trouble;
    if (scratch_jail_remove(task, opened->folders.scratch, &trouble) < 0)
        fprintf(stderr, "%s\n", trouble.text);
    const int result = images_open(task_loop(task), opened->folders.images, opened->folders.scratch,
                                   &opened->images, error);
    return result < 0 ? result : load_all(opened, error);
}

void store_close(struct task *task, struct store *store)
{
    task_group_close(task, store->watchers);
    for (size_t i = 0; i < store->count; i++) {
        sandbox_retire(task, store->sandboxes[i]);
        sandbox_release(store->sandboxes[i]);
    }
    snapshots_close(task, store->snapshots);
    images_close(task, store->images);
    free(store->sandboxes);
    free(store->folders.sandboxes);
    free(store->folders.images);
    free(store->folders.secrets);
    free(store->folders.scratch);
    free(store);
}

/* Old kernels have none for an ordinary user, and some file systems cannot carry one. */
static bool can_overlay(struct task *task, struct store *store, const char *image)
{
    if (store->has_overlays)
        return true;
    const struct guid id = guid_new();
    char *folder = path_join(store->folders.scratch, id.text);
    const struct layout layout = {folder, "trial", VIEW_OVERLAY, image};
    struct jail *jail = jail_new();
    store->has_overlays |=
        file_make_directories(folder, NULL) == 0 && jail_start(task, jail, &layout, NULL) == 0;
    jail_end(task, jail);
    jail_free(jail);
    scratch_jail_remove(task, folder, NULL);
    free(folder);
    return store->has_overlays;
}

static int fill_from_image(struct task *task, struct store *store, const char *folder,
                           cJSON *record, struct error *error)
{
    const cJSON *environment = NULL;
    int result = images_environment(store->images, record_image(record), &environment, error);
    if (result < 0)
        return result;
    char *image = mem_format("%s/%s/rootfs", store->folders.images, record_image(record));
    const enum view view = can_overlay(task, store, image) ? VIEW_OVERLAY : VIEW_COPY;
    record_set_image(record, view, environment);
    if (view == VIEW_COPY)
        result = scratch_jail_copy(task, image, folder, error);
    free(image);
    return result;
}

/* It is filled in the scratch folder, so that a crash never leaves half of one. */
static int make_folder(struct task *task, struct store *store, const cJSON *body,
                       const char *folder, cJSON **record, struct error *error)
{
    char *draft = path_join(store->folders.scratch, path_name(folder));
    int result = file_make_directories(draft, error);
    if (result == 0 && spec_source(body, "snapshot"))
        result = snapshots_restore(task, store->snapshots, body, draft, record, error);
    else if (result == 0 && record_image(*record = record_new(body)))
        result = fill_from_image(task, store, draft, *record, error);
    if (result == 0)
        result = record_save(draft, *record, error);
    if (result == 0)
        result = file_make_directories(store->folders.sandboxes, error);
    if (result == 0 && rename(draft, folder) < 0)
        result = error_errno(error, "cannot make %s", folder);
    if (result < 0)
        scratch_jail_remove(task, draft, NULL);
    free(draft);
    return result;
}

int store_create(struct task *task, struct store *store, const cJSON *body,
                 struct sandbox **sandbox, struct error *error)
{
    const struct guid id = guid_new();
    char *folder = path_join(store->folders.sandboxes, id.text);
    cJSON *record = NULL;
    store->drafts++;
    int result = make_folder(task, store, body, folder, &record, error);
    store->drafts--;
    struct sandbox *made = sandbox_new(&store->folders, folder, record);
    if (result == 0) {
        add(store, sandbox_retain(made));
        sandbox_set_uplink(made, json_member(body, "uplink"));
        if ((result = sandbox_resume(task, made, error)) < 0)
            store_delete(task, store, made, NULL);
    }
    if (result == 0)
        *sandbox = made;
    else
        sandbox_release(made);
    return result;
}

int store_delete(struct task *task, struct store *store, struct sandbox *sandbox,
                 struct error *error)
{
    if (!sandbox_retire(task, sandbox))
        return 0;
    char *discarded = path_join(store->folders.scratch, sandbox_id(sandbox));
    const int result = scratch_jail_discard(task, sandbox_folder(sandbox), discarded, error);
    drop(store, sandbox);
    free(discarded);
    return result;
}

cJSON *store_users_of(const struct store *store, const char *image)
{
    cJSON *names = mem_require(cJSON_CreateArray());
    for (size_t i = 0; i < store->count; i++) {
        const cJSON *record = sandbox_spec(store->sandboxes[i]);
        const char *name = json_text(json_member(record, "labels"), "name");
        if (text_equals(record_image(record), image))
            cJSON_AddItemToArray(names,
                                 cJSON_CreateString(name ? name : sandbox_id(store->sandboxes[i])));
    }
    return names;
}

int store_delete_image(struct task *task, struct store *store, const char *id, struct error *error)
{
    cJSON *users = store_users_of(store, id);
    int result = 0;
    if (users->child)
        result = error_set(error, EBUSY, "the sandbox %s uses it: remove that first",
                           users->child->valuestring);
    else if (store->drafts > 0 || snapshots_count_of_image(store->snapshots, id) > 0)
        result = error_set(error, EBUSY, "a sandbox is being made, perhaps from it: try again");
    cJSON_Delete(users);
    return result < 0 ? result : images_delete(task, store->images, id, error);
}
