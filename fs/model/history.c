#include "fs/model/history.h"

#include "core/base/map.h"
#include "core/base/path.h"
#include "fs/model/audit.h"
#include "fs/model/record.h"

#include <string.h>
#include <xxhash.h>

enum {
    PATH_LIMIT = 200000,
    READER_LIMIT = 64,
    KEPT_DAYS = 7,
    FIRST_READS_STORED = 32, /* at once, in any second; more are a scan's */
    /* Each new version is compared with the recent ones, so a large file has fewer. */
    FEWEST_VERSIONS = 24,
    MOST_VERSIONS = 200,
    COMPARED_BYTES = 8 << 20,
};

struct histories {
    struct map *by_path;
    struct list by_age;
    struct list unstored[STORE_NOW + 1]; /* one without versions is there to be deleted */
    bool any_saved;
    int64_t second; /* in which there have been so many first reads */
    uint64_t first_reads;
};

struct histories *histories_new(void)
{
    struct histories *histories = MEM_NEW(struct histories);
    histories->by_path = map_new();
    return histories;
}

static void free_history(void *value)
{
    struct history *history = value;
    free(history->path);
    free(history->versions);
    free(history->readers);
    free(history);
}

void histories_free(struct histories *histories)
{
    map_free(histories->by_path, free_history);
    free(histories);
}

struct history *history_find(const struct model *model, const char *path)
{
    struct history *history = map_get_text(model->histories->by_path, path);
    return history && history->count > 0 ? history : NULL;
}

struct history *history_at(const struct dentry *name)
{
    char *path = tree_name_path(name);
    struct history *history = history_find(model_of(name->parent), path);
    free(path);
    return history;
}

void history_touch(struct model *model, struct history *history, enum history_storing storing)
{
    struct list *unstored = model->histories->unstored;
    if (storing <= history->storing)
        return;
    if (history->storing != STORED)
        list_remove(&unstored[history->storing], &history->unstored);
    history->storing = storing;
    list_append(&unstored[storing], &history->unstored);
}

static void clear(struct model *model, struct history *history, enum history_storing storing)
{
    if (list_holds(&model->histories->by_age, &history->by_age))
        list_remove(&model->histories->by_age, &history->by_age);
    history->count = history->reader_count = 0;
    history_touch(model, history, storing);
}

struct history *history_obtain(struct model *model, const char *path)
{
    struct histories *histories = model->histories;
    struct history *history = map_get_text(histories->by_path, path);
    if (!history) {
        history = MEM_NEW(struct history);
        history->path = mem_string(path);
        map_put_text(histories->by_path, path, history);
    }
    if (list_holds(&histories->by_age, &history->by_age))
        list_remove(&histories->by_age, &history->by_age);
    list_append(&histories->by_age, &history->by_age);
    history->used = model_now(model);
    if (histories->by_age.count > PATH_LIMIT)
        clear(model, CONTAINER_OF(histories->by_age.first, struct history, by_age), STORE_SOON);
    return history;
}

struct history *history_older(const struct model *model, const struct history *history)
{
    return LIST_ITEM(history ? history->by_age.previous : model->histories->by_age.last,
                     struct history, by_age);
}

bool history_any_saved(const struct model *model)
{
    return model->histories->any_saved;
}

struct version *history_latest(const struct history *history)
{
    return history && history->count > 0 ? &history->versions[history->count - 1] : NULL;
}

struct version *history_known(const struct history *history)
{
    for (uint32_t i = history ? history->count : 0; i-- > 0;)
        if (history->versions[i].origin != VERSION_UNREAD)
            return history->versions[i].origin == VERSION_REMOVED ? NULL : &history->versions[i];
    return NULL;
}

struct version *history_version(const struct history *history, uint32_t serial)
{
    for (uint32_t i = history ? history->count : 0; i-- > 0;)
        if (history->versions[i].serial <= serial)
            return &history->versions[i];
    return NULL;
}

struct reader *history_reader(const struct history *history, uint64_t program)
{
    for (uint32_t i = 0; history && i < history->reader_count; i++)
        if (history->readers[i].program == program)
            return &history->readers[i];
    return NULL;
}

bool version_is_theirs(const struct version *version)
{
    return version->origin <= VERSION_MERGED;
}

/* The endpoints give times in whole seconds. */
bool version_matches(const struct file_expectation *a, const struct file_expectation *b)
{
    const bool are_files = (a->kind == EXPECT_TIMES || a->kind == EXPECT_CONTENT) &&
                           (b->kind == EXPECT_TIMES || b->kind == EXPECT_CONTENT);
    if (!are_files || a->size != b->size)
        return false;
    if (a->kind == EXPECT_CONTENT && b->kind == EXPECT_CONTENT)
        return a->hash == b->hash;
    const bool is_coarse = a->mtime % FILE_SECOND == 0 || b->mtime % FILE_SECOND == 0;
    return is_coarse ? a->mtime / FILE_SECOND == b->mtime / FILE_SECOND : a->mtime == b->mtime;
}

/* A version that was appended to is not kept apart, since it is the start of the next. */
bool history_load(struct model *model, const struct history *history, const struct version *version,
                  struct buf *bytes)
{
    if (!version || !version->is_text)
        return false;
    const struct file_expectation *wanted = &version->digest;
    const struct version *end = history->versions + history->count;
    for (const struct version *at = version;
         at < end && (at == version || at->origin == VERSION_APPENDED); at++) {
        buf_truncate(bytes, 0);
        if (wanted->size == 0)
            return true;
        if (at->is_text && model->host->load(model, &at->digest, bytes) &&
            bytes->length >= wanted->size &&
            XXH3_64bits(bytes->data, wanted->size) == wanted->hash) {
            buf_truncate(bytes, wanted->size);
            return true;
        }
    }
    return false;
}

bool history_has_readers(struct model *model, struct history *history)
{
    if (!history)
        return false;
    uint32_t left = 0;
    for (uint32_t i = 0; i < history->reader_count; i++)
        if (model->host->is_running(model, history->readers[i].program))
            history->readers[left++] = history->readers[i];
    history->reader_count = left;
    return left > 0;
}

void history_set_reader(struct model *model, struct history *history, uint64_t program,
                        uint32_t serial)
{
    struct reader *reader = history_reader(history, program);
    if (!program || (reader && reader->serial == serial))
        return;
    /* A base that was stored and is now too old would bring a needless conflict. */
    history_touch(model, history, reader ? STORE_NOW : STORE_SOON);
    if (!reader) {
        history_has_readers(model, history);
        if (history->reader_count == READER_LIMIT)
            memmove(history->readers, history->readers + 1,
                    --history->reader_count * sizeof *reader);
        history->readers = mem_resize(history->readers, history->reader_count + 1, sizeof *reader);
        reader = &history->readers[history->reader_count++];
    }
    *reader = (struct reader){program, serial};
}

void history_remove(struct model *model, struct history *history, const struct version *version)
{
    const size_t index = (size_t)(version - history->versions);
    memmove(&history->versions[index], version + 1, (--history->count - index) * sizeof *version);
    history_touch(model, history, STORE_NOW);
    if (history->count == 0)
        clear(model, history, STORE_NOW);
}

static bool is_a_base(const struct history *history, const struct version *version)
{
    for (uint32_t i = 0; i < history->reader_count; i++)
        if (history_version(history, history->readers[i].serial) == version)
            return true;
    return version == history_known(history);
}

/*
 * Of the older half, best is one from the middle of a run by one side, which leaves each side's
 * changes as they are.
 */
static struct version *least_needed(const struct history *history)
{
    struct version *first = NULL;
    for (uint32_t i = 0; i + 1 < history->count && !(first && i >= history->count / 2); i++) {
        struct version *at = &history->versions[i];
        if (is_a_base(history, at))
            continue;
        if (i > 0 && version_is_theirs(at) == version_is_theirs(at + 1))
            return at;
        first = first ? first : at;
    }
    return first;
}

static bool is_full(struct model *model, const struct history *history, const struct version *next)
{
    /* A history that ends may be the copy of one that goes on, and needs the same bytes. */
    if (history->count < FEWEST_VERSIONS || next->origin == VERSION_REMOVED)
        return false;
    const struct version *early = &history->versions[FEWEST_VERSIONS / 2];
    return history->count >= MOST_VERSIONS || !next->is_text ||
           next->digest.size * history->count > COMPARED_BYTES ||
           model_now(model) - early->time > AUDIT_WINDOW;
}

static bool drop_one(struct model *model, struct history *history)
{
    history_has_readers(model, history);
    struct version *version = least_needed(history);
    if (!version)
        return false;
    /* A change of the sandbox's must not come to pass for the user's. */
    if (version > history->versions && version_is_theirs(version) &&
        !version_is_theirs(version + 1))
        version[1].origin = VERSION_MERGED;
    if (version[1].parent == version->serial &&
        version_is_theirs(version) == version_is_theirs(version + 1))
        version[1].parent = version->parent;
    const struct file_expectation digest = version->digest;
    bool is_needed = !version->is_text || version->origin == VERSION_APPENDED;
    history_remove(model, history, version);
    for (uint32_t i = 0; i < history->count; i++)
        is_needed |= history->versions[i].digest.hash == digest.hash;
    if (!is_needed)
        model->host->discard(model, &digest);
    return true;
}

/* To lose a first read in a crash brings no needless conflict, and a scan makes many. */
static bool may_wait(struct model *model, const struct history *history,
                     const struct version *version)
{
    struct histories *histories = model->histories;
    const int64_t second = model_now(model) / FILE_SECOND;
    if (history->count > 0 || version->origin != VERSION_READ)
        return false;
    histories->first_reads = histories->second == second ? histories->first_reads + 1 : 1;
    histories->second = second;
    return histories->first_reads > FIRST_READS_STORED;
}

struct version *history_add(struct model *model, struct history *history, struct version version)
{
    while (is_full(model, history, &version) && drop_one(model, history))
        continue;
    history_touch(model, history, may_wait(model, history, &version) ? STORE_SOON : STORE_NOW);
    model->histories->any_saved |= !version_is_theirs(&version);
    version.serial = ++history->last_serial;
    history->versions = mem_resize(history->versions, history->count + 1, sizeof version);
    history->versions[history->count] = version;
    return &history->versions[history->count++];
}

void history_forget(struct model *model, const char *path)
{
    struct history *history = history_find(model, path);
    if (history)
        clear(model, history, STORE_NOW);
}

void history_copy(struct model *model, const char *from, const char *to)
{
    history_forget(model, to);
    if (!history_find(model, from))
        return;
    const struct history *source = history_obtain(model, from);
    struct history *copy = history_obtain(model, to);
    free(copy->versions);
    free(copy->readers);
    copy->count = source->count;
    copy->reader_count = source->reader_count;
    copy->last_serial = source->last_serial;
    copy->versions = mem_copy(source->versions, source->count * sizeof *source->versions);
    copy->readers = source->readers
                        ? mem_copy(source->readers, source->reader_count * sizeof *source->readers)
                        : NULL;
    history_touch(model, copy, STORE_NOW);
}

void history_move_below(struct model *model, const char *from, const char *to)
{
    struct history **moving = NULL;
    size_t count = 0, capacity = 0;
    LIST_EACH (history, &model->histories->by_age, struct history, by_age) {
        if (path_below(to, history->path)) {
            clear(model, history, STORE_NOW);
        } else if (path_below(from, history->path)) {
            moving = mem_grow(moving, &capacity, count + 1, sizeof(void *));
            moving[count++] = history;
        }
    }
    for (size_t i = 0; i < count; i++) {
        char *path = path_join(to, path_below(from, moving[i]->path));
        history_copy(model, moving[i]->path, path);
        clear(model, moving[i], STORE_NOW);
        free(path);
    }
    free(moving);
}

void history_commit(struct model *model)
{
    if (model->histories->unstored[STORE_NOW].first)
        model->host->store_histories(model);
}

static void pack_history(struct buf *out, const struct history *history)
{
    pack_signed(out, history->used);
    pack_number(out, history->count);
    for (const struct version *at = history->versions; at < history->versions + history->count;
         at++) {
        const uint64_t numbers[] = {at->origin,  at->serial,  at->parent,
                                    at->is_text, at->journal, at->number};
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            pack_number(out, numbers[i]);
        pack_signed(out, at->time);
        record_pack_digest(out, &at->digest);
    }
    for (uint32_t i = 0; i < history->reader_count; i++) {
        pack_number(out, history->readers[i].program);
        pack_number(out, history->readers[i].serial);
    }
}

bool history_take_unstored(struct model *model, enum history_storing storing, struct buf *path,
                           struct buf *packed)
{
    struct histories *histories = model->histories;
    struct list_link *link = list_shift(&histories->unstored[STORE_NOW]);
    if (!link && storing == STORE_SOON)
        link = list_shift(&histories->unstored[STORE_SOON]);
    if (!link)
        return false;
    struct history *history = CONTAINER_OF(link, struct history, unstored);
    history->storing = STORED;
    buf_append_text(path, history->path);
    history_has_readers(model, history);
    if (history->count > 0) {
        pack_history(packed, history);
        return true;
    }
    if (list_holds(&histories->by_age, &history->by_age))
        list_remove(&histories->by_age, &history->by_age);
    free_history(map_remove_text(histories->by_path, history->path));
    return true;
}

bool history_any_unstored(const struct model *model)
{
    const struct list *unstored = model->histories->unstored;
    return unstored[STORE_SOON].first || unstored[STORE_NOW].first;
}

static struct version unpack_version(struct unpack *in)
{
    struct version version = {.origin = (enum version_origin)unpack_at_most(in, VERSION_REMOVED)};
    version.serial = (uint32_t)unpack_at_most(in, UINT32_MAX);
    version.parent = (uint32_t)unpack_at_most(in, UINT32_MAX);
    version.is_text = unpack_number(in);
    version.journal = unpack_number(in);
    version.number = unpack_number(in);
    version.time = unpack_signed(in);
    version.digest = record_unpack_digest(in);
    return version;
}

void history_restore(struct model *model, const char *path, struct unpack in)
{
    struct history *history = history_obtain(model, path);
    history->used = unpack_signed(&in);
    history->count = (uint32_t)unpack_at_most(&in, MOST_VERSIONS + READER_LIMIT);
    history->versions = mem_resize(history->versions, history->count + 1, sizeof(struct version));
    for (uint32_t i = 0; i < history->count; i++) {
        history->versions[i] = unpack_version(&in);
        history->last_serial = LARGER(history->last_serial, history->versions[i].serial);
        model->histories->any_saved |= !version_is_theirs(&history->versions[i]);
    }
    for (history->reader_count = 0; in.left > 0 && !in.failed; history->reader_count++) {
        history->readers =
            mem_resize(history->readers, history->reader_count + 1, sizeof(struct reader));
        struct reader *reader = &history->readers[history->reader_count];
        reader->program = unpack_number(&in);
        reader->serial = (uint32_t)unpack_at_most(&in, UINT32_MAX);
        history->last_serial = LARGER(history->last_serial, reader->serial);
    }
    const int64_t oldest = model_now(model) - KEPT_DAYS * 86400 * FILE_SECOND;
    if (in.failed || history->count == 0 ||
        (history->used < oldest && !history_has_readers(model, history)))
        clear(model, history, STORE_SOON);
}
