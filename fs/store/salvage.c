#include "fs/store/salvage.h"

#include "core/base/map.h"
#include "fs/content/patch.h"

#include <sys/stat.h>
#include <unistd.h>

static int record_conflict(struct conflict conflict, const struct journal *journal, uint64_t body,
                           uint64_t base, struct error *error)
{
    const struct bodies *bodies = journal_bodies(journal);
    const int fd = bodies_open_one(bodies, body);
    if (fd >= 0 && patch_is_log(fd, body))
        conflict.kind = CONFLICT_PARTIAL;
    if (fd >= 0)
        close(fd);
    char *body_path = body ? bodies_path(bodies, body) : NULL;
    char *base_path = base ? bodies_path(bodies, base) : NULL;
    const bool has_base = base_path && access(base_path, F_OK) == 0;
    const int result =
        conflicts_record_with_base(&conflict, body_path, has_base ? base_path : NULL, error);
    free(body_path);
    free(base_path);
    conflict_free(&conflict);
    return result;
}

int salvage_body(struct conflict_owner owner, const struct journal *journal, uint64_t body,
                 const char *path, struct error *error)
{
    const struct files_kept_id origin = {0, body};
    return record_conflict(conflicts_describe(owner, CONFLICT_UNFINISHED, path, origin), journal,
                           body, 0, error);
}

int salvage_record(struct conflict_owner owner, const struct journal *journal,
                   const struct record *record, const char *path, struct error *error)
{
    /* One that was delivered just before a crash has the cache's hashes after its bytes. */
    char *file = bodies_path(journal_bodies(journal), record->body);
    struct stat status;
    const bool is_longer =
        stat(file, &status) == 0 && (uint64_t)status.st_size > record->operation.size;
    const int result = is_longer && truncate(file, (off_t)record->operation.size) < 0
                           ? error_errno(error, "cannot cut %s", file)
                           : 0;
    free(file);
    if (result < 0)
        return result;
    const struct files_kept_id origin = {~record->journal, record->operation.number};
    return record_conflict(conflicts_describe(owner, CONFLICT_UNSENT, path, origin), journal,
                           record->body, record->base, error);
}

static void note_bodies(void *used, struct record *record)
{
    map_put(used, &record->body, sizeof record->body, used);
    map_put(used, &record->base, sizeof record->base, used);
    record_free(record);
}

int salvage_strays(struct conflict_owner owner, struct journal *journal, struct error *error)
{
    const struct bodies *bodies = journal_bodies(journal);
    struct map *used = map_new();
    size_t count = 0;
    uint64_t *all = bodies_list(bodies, &count);
    int result = count > 0 ? journal_read(journal, note_bodies, used, error) : 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        if (map_get(used, &all[i], sizeof all[i]))
            continue;
        char *path = bodies_read_label(bodies, all[i]);
        if (path)
            result = salvage_body(owner, journal, all[i], path, error);
        if (result == 0)
            bodies_remove(bodies, all[i]);
        free(path);
    }
    free(all);
    map_free(used, NULL);
    return result;
}

struct record_list {
    struct record *items;
    size_t count;
    size_t capacity;
};

static void keep_record(void *context, struct record *record)
{
    struct record_list *list = context;
    list->items = mem_grow(list->items, &list->capacity, list->count + 1, sizeof *record);
    list->items[list->count++] = *record;
}

static int salvage_first(struct conflict_owner owner, struct journal *journal,
                         const struct record *records, size_t count, struct error *error)
{
    int result = 0;
    if (record_has_data(records)) {
        char *path = mem_string(records->operation.path);
        for (size_t i = 1; i < count; i++)
            path = record_follow(&records[i], path);
        result = salvage_record(owner, journal, records, path, error);
        free(path);
    }
    return result < 0 ? result : journal_remove(journal, records, error);
}

int salvage_all(struct conflict_owner owner, struct journal *journal, struct error *error)
{
    struct record_list list = {0};
    int result = journal_read(journal, keep_record, &list, error);
    for (size_t i = 0; i < list.count; i++) {
        if (result == 0)
            result = salvage_first(owner, journal, list.items + i, list.count - i, error);
        record_free(&list.items[i]);
    }
    free(list.items);
    return result;
}
