#include "fs/store/conflicts.h"

#include "core/base/file.h"
#include "core/base/pack.h"
#include "core/base/text.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <xxhash.h>

/* Only a partial conflict has version 2, since the first release would restore it as a file. */
enum { FORMAT_VERSION = 2, RECORD_LIMIT = 16384 };

#define RECORD_SUFFIX ".record"
#define BASE_SUFFIX ".base"
#define NEWS_SUFFIX ".new"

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
        [CONFLICT_DISPLACED] = "displaced",     [CONFLICT_UNSENT] = "unsent",
        [CONFLICT_UNFINISHED] = "unfinished",   [CONFLICT_KEPT] = "kept",
        [CONFLICT_OVERWRITTEN] = "overwritten", [CONFLICT_SAVE] = "kept",
        [CONFLICT_PARTIAL] = "partial",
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

char *conflicts_base_path(const char *id)
{
    return stored_path(id, BASE_SUFFIX);
}

/* The kind stands twice: first as one that every release knows, and exactly at the end. */
static int write_record(const struct conflict *conflict, struct error *error)
{
    struct buf out = {0};
    pack_number(&out, conflict->kind == CONFLICT_PARTIAL ? FORMAT_VERSION : 1);
    pack_number(&out, conflict->kind > CONFLICT_UNFINISHED ? CONFLICT_DISPLACED : conflict->kind);
    pack_text(&out, conflict->provider);
    pack_text(&out, conflict->sandbox_id);
    pack_text(&out, conflict->sandbox);
    pack_text(&out, conflict->path);
    pack_signed(&out, conflict->time_ms);
    pack_number(&out, conflict->origin.journal);
    pack_number(&out, conflict->origin.number);
    pack_number(&out, conflict->kind);
    char *path = stored_path(conflict->id, RECORD_SUFFIX);
    const int result = file_replace(path, out.data, out.length, error);
    free(path);
    buf_free(&out);
    return result;
}

static int sync_path(const char *path, struct error *error)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const int result = fd < 0 || fsync(fd) < 0 ? error_errno(error, "cannot store %s", path) : 0;
    file_close(&fd);
    return result;
}

static int move_in(const char *file, const char *id, const char *suffix, struct error *error)
{
    char *path = stored_path(id, suffix);
    int result = file ? sync_path(file, error) : file_replace(path, "", 0, error);
    if (result == 0 && file && rename(file, path) < 0)
        result = error_errno(error, "cannot store a conflict as %s", path);
    free(path);
    return result;
}

static int mark_as_news(const char *id, struct error *error)
{
    char *path = stored_path(id, NEWS_SUFFIX);
    int fd = -1;
    const int result = file_open_private(path, 0, &fd, error);
    file_close(&fd);
    free(path);
    return result;
}

bool conflicts_take_news(const char *id)
{
    char *path = stored_path(id, NEWS_SUFFIX);
    const bool was_news = unlink(path) == 0;
    free(path);
    return was_news;
}

static bool is_missing(const char *file)
{
    return access(file, F_OK) < 0 && errno == ENOENT;
}

/* The record goes first and counts once its body is there, so a crash in between loses nothing. */
int conflicts_record_with_base(const struct conflict *conflict, const char *body, const char *base,
                               struct error *error)
{
    if (body && is_missing(body))
        return 0;
    char *folder = NULL;
    int result = places_directory(PLACE_STATE, "conflicts", &folder, error);
    if (result == 0)
        result = write_record(conflict, error);
    if (result == 0)
        result = mark_as_news(conflict->id, error);
    if (result == 0 && base && !is_missing(base))
        result = move_in(base, conflict->id, BASE_SUFFIX, error);
    if (result == 0)
        result = move_in(body, conflict->id, "", error);
    if (result == 0)
        result = sync_path(folder, error);
    free(folder);
    return result;
}

int conflicts_record(const struct conflict *conflict, const char *body, struct error *error)
{
    return conflicts_record_with_base(conflict, body, NULL, error);
}

int conflicts_drop(const char *id, struct error *error)
{
    char *body = conflicts_body_path(id), *record = stored_path(id, RECORD_SUFFIX);
    char *base = conflicts_base_path(id);
    const int result =
        unlink(body) < 0 || unlink(record) < 0 || (unlink(base) < 0 && errno != ENOENT)
            ? error_errno(error, "cannot drop conflict %s", id)
            : 0;
    conflicts_take_news(id);
    free(base);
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
    const uint64_t kind = unpack_number(&in);
    if (kind == CONFLICT_OVERWRITTEN || kind == CONFLICT_PARTIAL)
        conflict->kind = (enum conflict_kind)kind;
    conflict->is_partial = kind == CONFLICT_PARTIAL;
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
    struct strings names = {0};
    file_list(path, &names, NULL);
    for (size_t i = 0; i < names.count; i++)
        if (strlen(names.items[i]) == CONFLICT_ID_SIZE - 1 && !strchr(names.items[i], '.'))
            strings_add(ids, names.items[i]);
    strings_free(&names);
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
