#include "fs/store/salvage.h"

#include "core/base/path.h"
#include "core/base/random.h"

int salvage_body(struct conflict_owner owner, const struct journal *journal, uint64_t body,
                 enum conflict_kind kind, const char *path, struct error *error)
{
    const struct files_kept_id origin = {journal_id(journal), body ? body : random_u64()};
    struct conflict conflict = conflicts_describe(owner, kind, path, origin);
    char *file = body ? journal_body_path(journal, body) : NULL;
    const int result = conflicts_record(&conflict, file, error);
    free(file);
    conflict_free(&conflict);
    return result;
}

struct rescue {
    struct conflict_owner owner;
    const struct journal *journal;
};

static int rescue_revision(void *context, uint64_t body, const char *path, struct error *error)
{
    const struct rescue *rescue = context;
    return salvage_body(rescue->owner, rescue->journal, body, CONFLICT_UNFINISHED, path, error);
}

int salvage_revisions(struct conflict_owner owner, struct journal *journal, struct error *error)
{
    return journal_recover(journal, rescue_revision, &(struct rescue){owner, journal}, error);
}

static char *final_path(const struct journal_record *const *records, size_t count)
{
    char *path = mem_string(records[0]->operation.path);
    for (size_t i = 1; i < count; i++) {
        const struct file_operation *later = &records[i]->operation;
        const char *below = later->kind == FILE_RENAME ? path_below(later->other, path) : NULL;
        if (below) {
            char *moved = path_join(later->path, below);
            free(path);
            path = moved;
        }
    }
    return path;
}

int salvage_record(struct conflict_owner owner, struct journal *journal,
                   const struct journal_record *const *records, size_t count, struct error *error)
{
    int result = 0;
    if (records[0]->operation.kind == FILE_PUT && !records[0]->collecting) {
        char *path = final_path(records, count);
        result = salvage_body(owner, journal, records[0]->body, CONFLICT_UNSENT, path, error);
        free(path);
    }
    return result < 0 ? result : journal_remove(journal, records[0], error);
}

struct record_list {
    struct journal_record **items;
    size_t count;
    size_t capacity;
};

static void keep_record(void *context, struct journal_record *record)
{
    struct record_list *list = context;
    list->items = mem_grow(list->items, &list->capacity, list->count + 1, sizeof(void *));
    list->items[list->count++] = mem_copy(record, sizeof *record);
}

int salvage_all(struct conflict_owner owner, struct journal *journal, struct error *error)
{
    struct record_list list = {0};
    int result = journal_read(journal, keep_record, &list, error);
    for (size_t i = 0; i < list.count; i++) {
        const struct journal_record *const *rest = (const struct journal_record **)list.items + i;
        if (result == 0)
            result = salvage_record(owner, journal, rest, list.count - i, error);
        record_free(list.items[i]);
        free(list.items[i]);
    }
    free(list.items);
    return result;
}
