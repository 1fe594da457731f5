#include "local/sandbox/snapshots.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "local/common/guid.h"
#include "local/jail/scratch_jail.h"
#include "local/sandbox/record.h"
#include "local/sandbox/spec.h"

#include <stdio.h>

struct snapshot {
    struct list_link link;
    char *folder;
    cJSON *report;
    cJSON *record; /* the sandbox's */
};

struct snapshots {
    char *scratch;
    struct list all;
};

struct snapshots *snapshots_new(const char *scratch)
{
    struct snapshots *snapshots = MEM_NEW(struct snapshots);
    snapshots->scratch = mem_string(scratch);
    return snapshots;
}

static int destroy(struct task *task, struct snapshot *snapshot, struct error *error)
{
    const int result = scratch_jail_remove(task, snapshot->folder, error);
    cJSON_Delete(snapshot->record);
    cJSON_Delete(snapshot->report);
    free(snapshot->folder);
    free(snapshot);
    return result;
}

void snapshots_close(struct task *task, struct snapshots *snapshots)
{
    LIST_EACH (snapshot, &snapshots->all, struct snapshot, link)
        destroy(task, snapshot, NULL);
    free(snapshots->scratch);
    free(snapshots);
}

int snapshots_take(struct task *task, struct snapshots *snapshots, struct sandbox *sandbox,
                   const cJSON *labels, cJSON **report, struct error *error)
{
    const struct guid id = guid_new();
    struct snapshot *snapshot = MEM_NEW(struct snapshot);
    snapshot->folder = path_join(snapshots->scratch, id.text);
    int result = file_make_directories(snapshot->folder, error);
    if (result == 0)
        result = sandbox_copy_files(task, sandbox, snapshot->folder, error);
    if (result < 0) {
        destroy(task, snapshot, NULL);
        return result;
    }
    snapshot->record = mem_require(cJSON_Duplicate(sandbox_spec(sandbox), true));
    snapshot->report = mem_require(cJSON_CreateObject());
    cJSON_AddStringToObject(snapshot->report, "id", id.text);
    cJSON_AddStringToObject(snapshot->report, "sandboxId", sandbox_id(sandbox));
    json_set_copy(snapshot->report, "labels", labels);
    json_add_time(snapshot->report, "createdAtUtc", clock_wall_ms());
    list_append(&snapshots->all, &snapshot->link);
    *report = mem_require(cJSON_Duplicate(snapshot->report, true));
    return 0;
}

cJSON *snapshots_list(const struct snapshots *snapshots)
{
    cJSON *list = mem_require(cJSON_CreateArray());
    LIST_EACH (snapshot, &snapshots->all, struct snapshot, link)
        cJSON_AddItemToArray(list, cJSON_Duplicate(snapshot->report, true));
    return list;
}

size_t snapshots_count_of_image(const struct snapshots *snapshots, const char *image)
{
    size_t count = 0;
    LIST_EACH (snapshot, &snapshots->all, struct snapshot, link)
        count += text_equals(record_image(snapshot->record), image);
    return count;
}

static struct snapshot *find(const struct snapshots *snapshots, const char *id)
{
    LIST_EACH (snapshot, &snapshots->all, struct snapshot, link)
        if (text_equals(path_name(snapshot->folder), id))
            return snapshot;
    return NULL;
}

/* One that the caller has no more use for gives up its files, which spares a second copy. */
int snapshots_restore(struct task *task, struct snapshots *snapshots, const cJSON *body,
                      const char *folder, cJSON **record, struct error *error)
{
    struct snapshot *snapshot = find(snapshots, spec_source(body, "snapshot"));
    if (!snapshot)
        return error_set(error, ENXIO, "there is no such snapshot");
    *record = record_fork(snapshot->record, body);
    if (json_flag(json_member(json_member(body, "sourcesRef"), "snapshot"), "consume") &&
        rename(snapshot->folder, folder) == 0)
        return snapshots_delete(task, snapshots, spec_source(body, "snapshot"), error);
    char *root = path_join(snapshot->folder, "root");
    int result = scratch_jail_copy(task, root, folder, error);
    if (result == 0 && !find(snapshots, spec_source(body, "snapshot")))
        result = error_set(error, ENXIO, "the snapshot was deleted meanwhile");
    free(root);
    return result;
}

int snapshots_delete(struct task *task, struct snapshots *snapshots, const char *id,
                     struct error *error)
{
    struct snapshot *snapshot = find(snapshots, id);
    if (!snapshot)
        return 0;
    list_remove(&snapshots->all, &snapshot->link);
    return destroy(task, snapshot, error);
}
