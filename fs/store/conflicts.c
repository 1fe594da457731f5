#include "fs/store/conflicts.h"

#include "core/base/file.h"
#include "core/base/pack.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <dirent.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

enum { FORMAT_VERSION = 1, RECORD_LIMIT = 16384 };

#define RECORD_SUFFIX ".record"

struct conflict_owner conflicts_owner(const struct sandbox *sandbox)
{
    return (struct conflict_owner){provider_name(sandbox_provider(sandbox)), sandbox_id(sandbox),
                                   sandbox_title(sandbox)};
}

struct conflict conflicts_describe(struct conflict_owner owner, enum conflict_kind kind,
                                   const char *path, struct files_kept_id origin)
{
    struct conflict conflict = {
        .kind = kind,
        .provider = mem_string(owner.provider),
        .sandbox_id = mem_string(owner.id),
        .sandbox = mem_string(owner.name),
        .path = mem_string(path),
        .time_ms = clock_wall_ms(),
        .origin = origin,
    };
    const uint64_t seed = XXH3_64bits(conflict.sandbox_id, strlen(conflict.sandbox_id));
    snprintf(conflict.id, sizeof conflict.id, "%010" PRIx64,
             (uint64_t)XXH3_64bits_withSeed(&origin, sizeof origin, seed) >> 24);
    return conflict;
}

void conflict_free(struct conflict *conflict)
{
    free(conflict->provider);
    free(conflict->sandbox_id);
    free(conflict->sandbox);
    free(conflict->path);
}

const char *conflicts_kind_name(enum conflict_kind kind)
{
    static const char *const names[] = {
        [CONFLICT_DISPLACED] = "displaced",
        [CONFLICT_UNSENT] = "unsent",
        [CONFLICT_UNFINISHED] = "unfinished",
        [CONFLICT_KEPT] = "kept",
    };
    return names[kind];
}

static char *stored_path(const char *id, const char *suffix)
{
    char *folder = places_path(PLACE_STATE, "conflicts");
    char *path = mem_format("%s/%s%s", folder, id, suffix);
    free(folder);
    return path;
}

char *conflicts_body_path(const char *id)
{
    return stored_path(id, "");
}

static int write_record(const struct conflict *conflict, struct error *error)
{
    struct buf out = {0};
    pack_number(&out, FORMAT_VERSION);
    pack_number(&out, conflict->kind);
    pack_text(&out, conflict->provider);
    pack_text(&out, conflict->sandbox_id);
    pack_text(&out, conflict->sandbox);
    pack_text(&out, conflict->path);
    pack_signed(&out, conflict->time_ms);
    pack_number(&out, conflict->origin.journal);
    pack_number(&out, conflict->origin.number);
    char *path = stored_path(conflict->id, RECORD_SUFFIX);
    const int result = file_replace(path, out.data, out.length, error);
    free(path);
    buf_free(&out);
    return result;
}

/* The record goes first and counts once its body is there, so a crash in between loses nothing. */
int conflicts_record(const struct conflict *conflict, const char *body, struct error *error)
{
    if (body && access(body, F_OK) < 0 && errno == ENOENT)
        return 0;
    char *folder = NULL, *path = conflicts_body_path(conflict->id);
    int result = places_directory(PLACE_STATE, "conflicts", &folder, error);
    if (result == 0)
        result = write_record(conflict, error);
    if (result == 0 && !body)
        result = file_replace(path, "", 0, error);
    else if (result == 0 && rename(body, path) < 0)
        result = error_errno(error, "cannot store a conflict in %s", folder);
    free(folder);
    free(path);
    return result;
}

int conflicts_drop(const char *id, struct error *error)
{
    char *body = conflicts_body_path(id), *record = stored_path(id, RECORD_SUFFIX);
    const int result = unlink(body) < 0 || unlink(record) < 0
                           ? error_errno(error, "cannot drop conflict %s", id)
                           : 0;
    free(body);
    free(record);
    return result;
}

static int unpack_conflict(const struct buf *record, struct conflict *conflict, struct error *error)
{
    struct unpack in = unpack_start(record->data, record->length);
    if (unpack_number(&in) > FORMAT_VERSION)
        return error_set(error, EPROTONOSUPPORT,
                         "conflict %s was recorded by a newer easel; use that one", conflict->id);
    conflict->kind = (enum conflict_kind)unpack_at_most(&in, CONFLICT_UNFINISHED);
    conflict->provider = unpack_text(&in, RECORD_LIMIT);
    conflict->sandbox_id = unpack_text(&in, RECORD_LIMIT);
    conflict->sandbox = unpack_text(&in, RECORD_LIMIT);
    conflict->path = unpack_text(&in, RECORD_LIMIT);
    conflict->time_ms = unpack_signed(&in);
    conflict->origin.journal = unpack_number(&in);
    conflict->origin.number = unpack_number(&in);
    return 0;
}

static int read_one(struct conflicts *conflicts, const char *id, struct error *error)
{
    struct conflict conflict = {0};
    memcpy(conflict.id, id, sizeof conflict.id);
    struct buf record = {0};
    char *path = stored_path(id, RECORD_SUFFIX);
    int result = file_read(path, RECORD_LIMIT, &record, error);
    if (result == 0)
        result = unpack_conflict(&record, &conflict, error);
    if (result == 0)
        conflicts_add(conflicts, conflict);
    free(path);
    buf_free(&record);
    return result == -ENOENT ? 0 : result;
}

static void list_ids(struct strings *ids)
{
    char *path = places_path(PLACE_STATE, "conflicts");
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (strlen(entry->d_name) == CONFLICT_ID_SIZE - 1 && !strchr(entry->d_name, '.'))
            strings_add(ids, entry->d_name);
    if (folder)
        closedir(folder);
    free(path);
}

size_t conflicts_count(void)
{
    struct strings ids = {0};
    list_ids(&ids);
    const size_t count = ids.count;
    strings_free(&ids);
    return count;
}

static int compare_times(const void *left, const void *right)
{
    const struct conflict *a = left, *b = right;
    return a->time_ms != b->time_ms ? (a->time_ms < b->time_ms ? -1 : 1) : strcmp(a->id, b->id);
}

int conflicts_read(struct conflicts *conflicts, struct error *error)
{
    struct strings ids = {0};
    list_ids(&ids);
    int result = 0;
    for (size_t i = 0; i < ids.count && result == 0; i++)
        result = read_one(conflicts, ids.items[i], error);
    if (conflicts->count > 1)
        qsort(conflicts->items, conflicts->count, sizeof *conflicts->items, compare_times);
    strings_free(&ids);
    return result;
}

void conflicts_add(struct conflicts *conflicts, struct conflict conflict)
{
    conflicts->items =
        mem_grow(conflicts->items, &conflicts->capacity, conflicts->count + 1, sizeof conflict);
    conflicts->items[conflicts->count++] = conflict;
}

const struct conflict *conflicts_find(const struct conflicts *conflicts, const char *id)
{
    for (size_t i = 0; i < conflicts->count; i++)
        if (text_equals(conflicts->items[i].id, id))
            return &conflicts->items[i];
    return NULL;
}

void conflicts_free(struct conflicts *conflicts)
{
    for (size_t i = 0; i < conflicts->count; i++)
        conflict_free(&conflicts->items[i]);
    free(conflicts->items);
    *conflicts = (struct conflicts){0};
}
