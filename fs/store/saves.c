/*
 * saves/index.db has a row for each save, and saves/files/KEY is its content. The key follows from
 * sandbox, path and hash, so saving the same again only renews it.
 */
#include "fs/store/saves.h"

#include "core/base/file.h"
#include "core/base/pack.h"
#include "core/base/path.h"
#include "fs/store/database.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

enum {
    FORMAT_VERSION = 1,
    BUSY_MS = 250,
    DAY_MS = 24 * 3600 * 1000,
    LEAST_COST = 4096,      /* of a row, which bounds their number */
    EXPIRY_MS = 60 * 1000,  /* between looks at the limits, */
    EXPIRY_COST = 16 << 20, /* or after keeping this much */
    DROPS_MAX = 2048,       /* at a time, since the mount waits */
    SPACE_COST = 16 << 20,
    PIECE = 64 << 10,
};

enum query {
    BEGIN,
    COMMIT,
    ROLLBACK,
    DISCOUNT,
    ADD,
    REMOVE,
    MARK,
    FIND,
    HAS,
    LIST,
    TOTAL,
    OLDEST,
    CLAIM_SWEEP,
    QUERY_COUNT,
};

static const char *const query_texts[QUERY_COUNT] = {
    [BEGIN] = "BEGIN IMMEDIATE",
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    /* The saves of a file that is appended to share their space, which the newest pays for. */
    [DISCOUNT] = "UPDATE saves SET cost = ?2, inode = NULL WHERE inode = ?1",
    [ADD] = ("INSERT OR REPLACE INTO saves (key, hash, size, cost, inode, time, partial, provider, "
             "sandbox_id, sandbox, path) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)"),
    [REMOVE] = "DELETE FROM saves WHERE key = ?1",
    /* It may have been renamed since it was kept. */
    [MARK] = ("UPDATE saves SET replaced = 1, path = ?4 WHERE turn = (SELECT turn FROM saves "
              "WHERE hash = ?1 AND provider = ?2 AND sandbox_id = ?3 "
              "ORDER BY path = ?4 DESC, turn DESC LIMIT 1)"),
    [FIND] = "SELECT key FROM saves WHERE hash = ?1 AND size = ?2 AND NOT partial",
    [HAS] = "SELECT 1 FROM saves WHERE key = ?1",
    [LIST] = ("SELECT key, size, time, provider, sandbox_id, sandbox, path, partial FROM saves "
              "WHERE replaced >= ?1 AND time >= ?2 ORDER BY turn"),
    [TOTAL] = "SELECT sum(cost) FROM saves",
    [OLDEST] = "SELECT key, cost, time FROM saves ORDER BY turn",
    [CLAIM_SWEEP] = "UPDATE facts SET swept = ?1 WHERE abs(?1 - swept) > ?2",
};

/* An empty index is worth no wait for the disk. */
static const char schema[] =
    "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN IMMEDIATE;"
    "CREATE TABLE IF NOT EXISTS saves (turn INTEGER PRIMARY KEY, key INTEGER UNIQUE, hash INTEGER,"
    " size INTEGER, cost INTEGER, inode INTEGER, time INTEGER, replaced INTEGER DEFAULT 0,"
    " partial INTEGER, provider TEXT, sandbox_id TEXT, sandbox TEXT, path TEXT);"
    "CREATE INDEX IF NOT EXISTS by_hash ON saves (hash);"
    "CREATE INDEX IF NOT EXISTS by_inode ON saves (inode);"
    "CREATE TABLE IF NOT EXISTS facts AS SELECT 0 AS swept; PRAGMA user_version = 1; COMMIT";

/* A save whose file is there, and whose row is not yet. */
struct fresh {
    struct conflict save; /* its origin is key and size */
    uint64_t hash;
    uint64_t inode;
};

struct saves {
    char *folder;
    sqlite3 *database; /* NULL until it is needed */
    sqlite3_stmt *queries[QUERY_COUNT];
    struct fresh *fresh;
    size_t fresh_count;
    size_t fresh_capacity;
    int64_t expiry_due;
    uint64_t cost_since_expiry;
};

/* ---- The index */

static int fail(const struct saves *saves, struct error *error)
{
    const int code = sqlite3_errcode(saves->database);
    return error_set(error, EIO, "cannot use the kept saves in %s: %s%s", saves->folder,
                     sqlite3_errmsg(saves->database),
                     code == SQLITE_CORRUPT || code == SQLITE_NOTADB
                         ? "; take what you need from that folder and remove it"
                         : "");
}

static int prepare(struct saves *saves, struct error *error)
{
    sqlite3_busy_timeout(saves->database, BUSY_MS);
    int version = 0;
    if (!database_read_version(saves->database, &version))
        return fail(saves, error);
    if (version > FORMAT_VERSION)
        return error_set(error, EPROTONOSUPPORT,
                         "the saves in %s were kept by a newer easel; use that one", saves->folder);
    if ((version == 0 && !database_execute(saves->database, schema)) ||
        !database_execute(saves->database, "PRAGMA synchronous = NORMAL"))
        return fail(saves, error);
    if (!database_prepare(saves->database, query_texts, saves->queries, QUERY_COUNT))
        return fail(saves, error);
    return 0;
}

/* ENOENT: there is none, and `create` is false. */
static int open_index(struct saves *saves, bool create, struct error *error)
{
    if (saves->database)
        return 0;
    char *files = path_join(saves->folder, "files"), *path = path_join(saves->folder, "index.db");
    int result = create || access(path, F_OK) == 0 ? file_make_directories(files, error) : -ENOENT;
    /* Private, and not by opening it: a close would end this process's locks on it. */
    if (result == 0 && mknod(path, S_IFREG | 0600, 0) == 0)
        chmod(path, 0600);
    if (result == 0 &&
        sqlite3_open_v2(path, &saves->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
        result = fail(saves, error);
    if (result == 0)
        result = prepare(saves, error);
    if (result < 0)
        database_close(&saves->database, saves->queries, QUERY_COUNT);
    free(files);
    free(path);
    return result;
}

/* Binds the numbers to its first parameters. */
static sqlite3_stmt *start(struct saves *saves, enum query which, const uint64_t *numbers,
                           size_t count)
{
    sqlite3_stmt *query = saves->queries[which];
    for (size_t i = 0; i < count; i++)
        sqlite3_bind_int64(query, (int)i + 1, (int64_t)numbers[i]);
    return query;
}

static void bind_texts(sqlite3_stmt *query, int first, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        sqlite3_bind_text(query, first + (int)i, texts[i], -1, SQLITE_STATIC);
}

static bool finish(sqlite3_stmt *query)
{
    const bool done = sqlite3_step(query) == SQLITE_DONE;
    sqlite3_reset(query);
    return done;
}

static bool end_transaction(struct saves *saves, bool good)
{
    if (good && finish(saves->queries[COMMIT]))
        return true;
    finish(saves->queries[ROLLBACK]);
    return false;
}

static uint64_t number_at(sqlite3_stmt *query, int column)
{
    return (uint64_t)sqlite3_column_int64(query, column);
}

static const char *text_at(sqlite3_stmt *query, int column)
{
    const char *text = (const char *)sqlite3_column_text(query, column);
    return text ? text : "";
}

/* ---- Files */

static char *file_of(const struct saves *saves, uint64_t key)
{
    return mem_format("%s/files/%016" PRIx64, saves->folder, key);
}

static bool remove_file(const struct saves *saves, uint64_t key)
{
    char *file = file_of(saves, key);
    const bool removed = unlink(file) == 0;
    free(file);
    return removed;
}

static int open_file(const struct saves *saves, uint64_t key, uint64_t size)
{
    char *file = file_of(saves, key);
    int fd = open(file, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd >= 0 && (fstat(fd, &status) < 0 || (uint64_t)status.st_size < size))
        file_close(&fd);
    free(file);
    return fd < 0 ? -ENOENT : fd;
}

/* ---- Expiry */

static int64_t oldest_time_kept(void)
{
    return clock_wall_ms() - (int64_t)SAVES_DAYS * DAY_MS;
}

/*
 * Drops the oldest until they have cost `excess` and none is too old, and says how many went. Files
 * go first, since a full disk takes no change to the index.
 */
static size_t drop_oldest(struct saves *saves, int64_t excess)
{
    uint64_t *keys = mem_alloc(DROPS_MAX, sizeof *keys);
    size_t count = 0, removed = 0;
    const int64_t oldest = oldest_time_kept();
    sqlite3_stmt *query = saves->queries[OLDEST];
    while (count < DROPS_MAX && sqlite3_step(query) == SQLITE_ROW &&
           (excess > 0 || sqlite3_column_int64(query, 2) < oldest)) {
        keys[count] = number_at(query, 0);
        if (remove_file(saves, keys[count++]))
            removed++;
        excess -= sqlite3_column_int64(query, 1);
    }
    sqlite3_reset(query);
    bool good = count > 0 && finish(saves->queries[BEGIN]);
    for (size_t i = 0; i < count && good; i++)
        good = finish(start(saves, REMOVE, &keys[i], 1));
    free(keys);
    return end_transaction(saves, good) ? count : removed;
}

static bool lacks_row(struct saves *saves, uint64_t key)
{
    return finish(start(saves, HAS, &key, 1));
}

/* Once a day: the files of mounts that were killed before they flushed. */
static void sweep(struct saves *saves)
{
    const int64_t now = clock_wall_ms();
    if (!finish(start(saves, CLAIM_SWEEP, (uint64_t[]){(uint64_t)now, DAY_MS}, 2)) ||
        sqlite3_changes(saves->database) == 0)
        return;
    char *path = path_join(saves->folder, "files");
    DIR *files = opendir(path);
    struct stat status;
    for (const struct dirent *entry; files && (entry = readdir(files));)
        if (lacks_row(saves, strtoull(entry->d_name, NULL, 16)) &&
            fstatat(dirfd(files), entry->d_name, &status, 0) == 0 &&
            status.st_mtime < oldest_time_kept() / 1000)
            unlinkat(dirfd(files), entry->d_name, 0);
    if (files)
        closedir(files);
    free(path);
}

static void expire(struct saves *saves)
{
    sqlite3_stmt *query = saves->queries[TOTAL];
    const int64_t total = sqlite3_step(query) == SQLITE_ROW ? sqlite3_column_int64(query, 0) : 0;
    sqlite3_reset(query);
    if (drop_oldest(saves, total - SAVES_BYTES) == DROPS_MAX)
        return;
    sweep(saves);
    saves->expiry_due = clock_ms() + EXPIRY_MS;
    saves->cost_since_expiry = 0;
}

/* ---- For the mount */

struct saves *saves_new(void)
{
    struct saves *saves = MEM_NEW(struct saves);
    saves->folder = places_path(PLACE_STATE, "saves");
    return saves;
}

static void forget_fresh(struct saves *saves)
{
    for (size_t i = 0; i < saves->fresh_count; i++)
        conflict_free(&saves->fresh[i].save);
    saves->fresh_count = 0;
}

void saves_free(struct saves *saves)
{
    if (!saves)
        return;
    saves_flush(saves);
    forget_fresh(saves);
    database_close(&saves->database, saves->queries, QUERY_COUNT);
    free(saves->fresh);
    free(saves->folder);
    free(saves);
}

static uint64_t key_of(struct conflict_owner owner, const char *path, uint64_t hash)
{
    struct buf name = {0};
    pack_text(&name, owner.provider);
    pack_text(&name, owner.id);
    pack_text(&name, path);
    const uint64_t key = XXH3_64bits_withSeed(name.data, name.length, hash);
    buf_free(&name);
    return key;
}

void saves_keep(struct saves *saves, struct conflict_owner owner, const char *path,
                const char *file, uint64_t size, uint64_t hash)
{
    struct stat status;
    if (size == 0 || size > SAVES_FILE_MAX || path_is_under_git(path) || stat(file, &status) < 0 ||
        open_index(saves, true, NULL) < 0)
        return;
    const uint64_t key = key_of(owner, path, hash);
    char *kept = file_of(saves, key);
    const bool linked =
        link(file, kept) == 0 || (errno == EEXIST && unlink(kept) == 0 && link(file, kept) == 0);
    free(kept);
    if (!linked)
        return;
    saves->fresh = mem_grow(saves->fresh, &saves->fresh_capacity, saves->fresh_count + 1,
                            sizeof *saves->fresh);
    saves->fresh[saves->fresh_count++] = (struct fresh){
        .save = conflicts_describe(owner, CONFLICT_SAVE, path, (struct files_kept_id){key, size}),
        .hash = hash,
        .inode = status.st_ino,
    };
}

void saves_keep_partial(struct saves *saves, struct conflict_owner owner, const char *path,
                        const char *file, uint64_t size, uint64_t hash)
{
    const size_t index = saves->fresh_count;
    saves_keep(saves, owner, path, file, size, hash);
    if (saves->fresh_count > index)
        saves->fresh[index].save.is_partial = true;
}

static bool add_row(struct saves *saves, const struct fresh *fresh)
{
    const struct conflict *save = &fresh->save;
    const uint64_t size = save->origin.number, cost = LARGER(size, LEAST_COST);
    const uint64_t numbers[] = {save->origin.journal,    fresh->hash,     size, cost, fresh->inode,
                                (uint64_t)save->time_ms, save->is_partial};
    const char *const texts[] = {save->provider, save->sandbox_id, save->sandbox, save->path};
    sqlite3_stmt *add = start(saves, ADD, numbers, COUNT_OF(numbers));
    bind_texts(add, COUNT_OF(numbers) + 1, texts, COUNT_OF(texts));
    saves->cost_since_expiry += cost;
    return finish(start(saves, DISCOUNT, (uint64_t[]){fresh->inode, LEAST_COST}, 2)) && finish(add);
}

/* What cannot be written now waits for the next time. */
static void add_rows(struct saves *saves)
{
    if (saves->fresh_count == 0)
        return;
    bool good = finish(saves->queries[BEGIN]);
    for (size_t i = 0; i < saves->fresh_count && good; i++)
        good = add_row(saves, &saves->fresh[i]);
    if (end_transaction(saves, good))
        forget_fresh(saves);
}

void saves_flush(struct saves *saves)
{
    add_rows(saves);
    if (saves->database &&
        (saves->cost_since_expiry >= EXPIRY_COST || clock_ms() >= saves->expiry_due))
        expire(saves);
}

int saves_open(struct saves *saves, uint64_t size, uint64_t hash)
{
    if (size == 0) {
        const int fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
        return fd < 0 ? -errno : fd;
    }
    int result = open_index(saves, false, NULL);
    if (result < 0)
        return result;
    add_rows(saves);
    sqlite3_stmt *query = start(saves, FIND, (uint64_t[]){hash, size}, 2);
    for (result = -ENOENT; result < 0 && sqlite3_step(query) == SQLITE_ROW;)
        result = open_file(saves, number_at(query, 0), size);
    sqlite3_reset(query);
    return result;
}

void saves_note_replaced(struct saves *saves, struct conflict_owner owner, const char *path,
                         uint64_t hash)
{
    if (open_index(saves, false, NULL) < 0)
        return;
    add_rows(saves);
    sqlite3_stmt *query = start(saves, MARK, &hash, 1);
    bind_texts(query, 2, (const char *[]){owner.provider, owner.id, path}, 3);
    finish(query);
}

bool saves_make_space(struct saves *saves)
{
    if (open_index(saves, false, NULL) < 0)
        return false;
    add_rows(saves);
    /* Rows whose files went in an earlier try may still stand first. */
    return drop_oldest(saves, SPACE_COST) > 0 || drop_oldest(saves, SAVES_BYTES) > 0;
}

/* ---- For commands */

int saves_list(struct saves *saves, enum saves_choice choice, struct conflicts *found,
               struct error *error)
{
    int result = open_index(saves, false, error);
    if (result < 0)
        return result == -ENOENT ? 0 : result;
    saves_flush(saves);
    sqlite3_stmt *query =
        start(saves, LIST, (uint64_t[]){choice == SAVES_REPLACED, (uint64_t)oldest_time_kept()}, 2);
    int step = 0;
    while ((step = sqlite3_step(query)) == SQLITE_ROW) {
        const struct conflict_owner owner = {text_at(query, 3), text_at(query, 4),
                                             text_at(query, 5)};
        const struct files_kept_id origin = {number_at(query, 0), number_at(query, 1)};
        struct conflict save = conflicts_describe(owner, CONFLICT_SAVE, text_at(query, 6), origin);
        save.time_ms = sqlite3_column_int64(query, 2);
        save.is_partial = number_at(query, 7);
        conflicts_add(found, save);
    }
    result = step == SQLITE_DONE ? 0 : fail(saves, error);
    sqlite3_reset(query);
    return result;
}

int saves_read(struct saves *saves, const struct conflict *save, int fd, struct error *error)
{
    const uint64_t size = save->origin.number;
    const int from = open_file(saves, save->origin.journal, size);
    if (from < 0)
        return error_set(error, from, "that save of %s is no longer kept", save->path);
    uint8_t *piece = mem_alloc(PIECE, 1);
    int result = 0;
    for (uint64_t at = 0; at < size && result == 0; at += PIECE) {
        const size_t length = (size_t)SMALLER(size - at, PIECE);
        result = file_read_at(from, piece, length, (int64_t)at, error);
        if (result == 0)
            result = file_write_all(fd, piece, length, error);
    }
    free(piece);
    close(from);
    return result;
}

int saves_drop(struct saves *saves, const struct conflict *save, struct error *error)
{
    const int result = open_index(saves, true, error);
    if (result < 0)
        return result;
    remove_file(saves, save->origin.journal);
    return finish(start(saves, REMOVE, &save->origin.journal, 1)) ? 0 : fail(saves, error);
}
