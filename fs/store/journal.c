#include "fs/store/journal.h"

#include "core/base/file.h"
#include "core/base/map.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/task/lock.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sqlite3.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, JOURNAL_LIMIT = 64 };

enum query {
    BEGIN,
    COMMIT,
    ROLLBACK,
    WRITE,
    REMOVE,
    READ,
    NOTE_REVISION,
    FORGET_REVISION,
    READ_REVISIONS,
    READ_FACTS,
    WRITE_FACTS,
    QUERY_COUNT,
};

static const char *const query_texts[QUERY_COUNT] = {
    [BEGIN] = "BEGIN",
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    [WRITE] = "INSERT OR REPLACE INTO changes VALUES (nullif(?1, 0), ?2)",
    [REMOVE] = "DELETE FROM changes WHERE id = ?1",
    [READ] = "SELECT id, record FROM changes ORDER BY id",
    [NOTE_REVISION] = "INSERT OR REPLACE INTO revisions VALUES (?1, ?2)",
    [FORGET_REVISION] = "DELETE FROM revisions WHERE body = ?1",
    [READ_REVISIONS] = "SELECT body, path FROM revisions",
    [READ_FACTS] = ("SELECT id, machine, last_number, EXISTS (SELECT 1 FROM changes) OR "
                    "EXISTS (SELECT 1 FROM revisions) FROM facts"),
    [WRITE_FACTS] = "UPDATE facts SET machine = ?1, last_number = ?2",
};

/* An empty journal is worth no wait for the disk. */
static const char schema[] =
    "PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN;"
    "CREATE TABLE changes (id INTEGER PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE revisions (body INTEGER PRIMARY KEY, path BLOB NOT NULL);"
    "CREATE TABLE facts (id INTEGER, machine INTEGER, last_number INTEGER);"
    "INSERT INTO facts VALUES (random(), 0, 0); PRAGMA user_version = 1; COMMIT";

struct journal {
    char *folder;
    int lock;
    sqlite3 *database;
    sqlite3_stmt *queries[QUERY_COUNT];
    uint64_t id;
    uint64_t machine;
    uint64_t last_number;
    bool held_something; /* when it was opened */
};

static int fail(const struct journal *journal, struct error *error)
{
    const bool full = sqlite3_errcode(journal->database) == SQLITE_FULL ||
                      sqlite3_system_errno(journal->database) == ENOSPC;
    return error_set(error, full ? ENOSPC : EIO, "cannot use the journal in %s: %s%s",
                     journal->folder, sqlite3_errmsg(journal->database),
                     full ? "; free some space on this computer" : "");
}

static int run(struct journal *journal, enum query query, struct error *error)
{
    const int result =
        sqlite3_step(journal->queries[query]) == SQLITE_DONE ? 0 : fail(journal, error);
    sqlite3_reset(journal->queries[query]);
    return result;
}

static int read_version(struct journal *journal, int *version, struct error *error)
{
    sqlite3_stmt *query = NULL;
    sqlite3_exec(journal->database, "PRAGMA locking_mode = EXCLUSIVE", NULL, NULL, NULL);
    sqlite3_prepare_v2(journal->database, "PRAGMA user_version", -1, &query, NULL);
    const int result = query && sqlite3_step(query) == SQLITE_ROW ? 0 : fail(journal, error);
    *version = result == 0 ? sqlite3_column_int(query, 0) : 0;
    sqlite3_finalize(query);
    return result;
}

static int prepare(struct journal *journal, struct error *error)
{
    int version = 0;
    const int result = read_version(journal, &version, error);
    if (result < 0)
        return result;
    if (version > FORMAT_VERSION)
        return error_set(error, EPROTONOSUPPORT,
                         "the journal in %s was written by a newer easel; use that one",
                         journal->folder);
    if ((version == 0 && sqlite3_exec(journal->database, schema, NULL, NULL, NULL) != SQLITE_OK) ||
        sqlite3_exec(journal->database, "PRAGMA synchronous = NORMAL", NULL, NULL, NULL))
        return fail(journal, error);
    for (size_t i = 0; i < QUERY_COUNT; i++)
        if (sqlite3_prepare_v2(journal->database, query_texts[i], -1, &journal->queries[i], NULL))
            return fail(journal, error);

    sqlite3_stmt *facts = journal->queries[READ_FACTS];
    if (sqlite3_step(facts) != SQLITE_ROW)
        return fail(journal, error);
    journal->id = (uint64_t)sqlite3_column_int64(facts, 0);
    journal->machine = (uint64_t)sqlite3_column_int64(facts, 1);
    journal->last_number = (uint64_t)sqlite3_column_int64(facts, 2);
    journal->held_something = sqlite3_column_int(facts, 3);
    sqlite3_reset(facts);
    return 0;
}

/* EAGAIN: a mount has it. ENOENT: there is none, and `create` is false. */
static int open_numbered(const char *folder, int number, bool create, struct journal **opened,
                         struct error *error)
{
    struct journal *journal = MEM_NEW(struct journal);
    journal->folder = mem_format("%s/journal-%d", folder, number);
    journal->lock = -1;
    char *bodies = path_join(journal->folder, "bodies");
    char *lock = path_join(journal->folder, "lock");
    char *path = path_join(journal->folder, "journal.db");
    int fd = -1;

    int result = create || access(path, F_OK) == 0 ? file_make_directories(bodies, error) : -ENOENT;
    if (result == 0)
        result = lock_try(lock, &journal->lock, error);
    if (result == 0)
        result = file_open_private(path, 0, &fd, error);
    file_close(&fd);
    if (result == 0 && sqlite3_open_v2(path, &journal->database,
                                       SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
        result = fail(journal, error);
    if (result == 0)
        result = prepare(journal, error);

    if (result == 0)
        *opened = journal;
    else
        journal_close(journal);
    free(bodies);
    free(lock);
    free(path);
    return result;
}

int journal_open_abandoned(const char *folder, struct journal **journal, struct error *error)
{
    for (int number = 0; number < JOURNAL_LIMIT; number++) {
        *journal = NULL;
        const int result = open_numbered(folder, number, false, journal, error);
        if (result == -EAGAIN)
            continue;
        if (!*journal)
            return result == -ENOENT ? 0 : result;
        if ((*journal)->held_something)
            return 0;
        journal_close(*journal);
    }
    *journal = NULL;
    return 0;
}

bool journal_any_in_use(const char *folder)
{
    for (int number = 0; number < JOURNAL_LIMIT; number++) {
        struct journal *journal = NULL;
        const int result = open_numbered(folder, number, false, &journal, NULL);
        const bool in_use = !journal || journal->held_something;
        journal_close(journal);
        if (in_use)
            return result != -ENOENT;
    }
    return false;
}

int journal_open(const char *folder, struct journal **journal, struct error *error)
{
    int result = journal_open_abandoned(folder, journal, error);
    if (result < 0 || *journal)
        return result;
    for (int number = 0; number < JOURNAL_LIMIT; number++)
        if ((result = open_numbered(folder, number, true, journal, error)) != -EAGAIN)
            return result;
    return error_set(error, EMFILE, "this sandbox is mounted %d times already; unmount one",
                     JOURNAL_LIMIT);
}

void journal_close(struct journal *journal)
{
    if (!journal)
        return;
    for (size_t i = 0; i < QUERY_COUNT; i++)
        sqlite3_finalize(journal->queries[i]);
    sqlite3_close(journal->database);
    file_close(&journal->lock);
    free(journal->folder);
    free(journal);
}

uint64_t journal_id(const struct journal *journal)
{
    return journal->id;
}

uint64_t journal_machine(const struct journal *journal)
{
    return journal->machine;
}

static int write_facts(struct journal *journal, struct error *error)
{
    sqlite3_bind_int64(journal->queries[WRITE_FACTS], 1, (int64_t)journal->machine);
    sqlite3_bind_int64(journal->queries[WRITE_FACTS], 2, (int64_t)journal->last_number);
    return run(journal, WRITE_FACTS, error);
}

int journal_set_machine(struct journal *journal, uint64_t machine, struct error *error)
{
    if (journal->machine == machine)
        return 0;
    journal->machine = machine;
    return write_facts(journal, error);
}

int journal_take_numbers(struct journal *journal, size_t count, uint64_t *first,
                         struct error *error)
{
    *first = journal->last_number + 1;
    journal->last_number += count;
    return write_facts(journal, error);
}

void journal_begin(struct journal *journal)
{
    run(journal, BEGIN, NULL);
}

int journal_end(struct journal *journal, int result, struct error *error)
{
    if (result == 0)
        result = run(journal, COMMIT, error);
    if (result < 0)
        run(journal, ROLLBACK, NULL);
    return result;
}

int journal_write(struct journal *journal, struct journal_record *record, struct error *error)
{
    struct buf packed = {0};
    record_pack(&packed, record);
    sqlite3_bind_int64(journal->queries[WRITE], 1, record->row);
    sqlite3_bind_blob64(journal->queries[WRITE], 2, packed.data, packed.length, SQLITE_STATIC);
    const int result = run(journal, WRITE, error);
    if (result == 0)
        record->row = sqlite3_last_insert_rowid(journal->database);
    buf_free(&packed);
    return result;
}

int journal_remove(struct journal *journal, const struct journal_record *record,
                   struct error *error)
{
    sqlite3_bind_int64(journal->queries[REMOVE], 1, record->row);
    return run(journal, REMOVE, error);
}

int journal_read(struct journal *journal,
                 void (*found)(void *context, struct journal_record *record), void *context,
                 struct error *error)
{
    sqlite3_stmt *query = journal->queries[READ];
    int status = 0, result = 0;
    while (result == 0 && (status = sqlite3_step(query)) == SQLITE_ROW) {
        struct journal_record record = {.row = sqlite3_column_int64(query, 0)};
        const void *bytes = sqlite3_column_blob(query, 1);
        if (record_unpack(unpack_start(bytes, (size_t)sqlite3_column_bytes(query, 1)), &record)) {
            found(context, &record);
        } else {
            record_free(&record);
            result = error_set(error, EIO, "the journal in %s is damaged; move that folder away",
                               journal->folder);
        }
    }
    if (result == 0 && status != SQLITE_DONE)
        result = fail(journal, error);
    sqlite3_reset(query);
    return result;
}

char *journal_body_path(const struct journal *journal, uint64_t body)
{
    return mem_format("%s/bodies/%016" PRIx64, journal->folder, body);
}

int journal_create_body(const struct journal *journal, uint64_t *body, int *fd)
{
    *body = random_u64() | 1;
    char *path = journal_body_path(journal, *body);
    const int result = file_open_private(path, O_EXCL, fd, NULL);
    free(path);
    return result;
}

void journal_remove_body(const struct journal *journal, uint64_t body)
{
    if (!body)
        return;
    char *path = journal_body_path(journal, body);
    unlink(path);
    free(path);
}

int journal_note_revision(struct journal *journal, uint64_t body, const char *path,
                          struct error *error)
{
    const enum query query = path ? NOTE_REVISION : FORGET_REVISION;
    sqlite3_bind_int64(journal->queries[query], 1, (int64_t)body);
    if (path)
        sqlite3_bind_text(journal->queries[query], 2, path, -1, SQLITE_STATIC);
    return run(journal, query, error);
}

static void note_body(void *used, struct journal_record *record)
{
    map_put(used, &record->body, sizeof record->body, used);
    record_free(record);
}

static int remove_unused_bodies(struct journal *journal, struct error *error)
{
    struct map *used = map_new();
    const int result = journal_read(journal, note_body, used, error);
    char *path = path_join(journal->folder, "bodies");
    DIR *bodies = result == 0 ? opendir(path) : NULL;
    for (const struct dirent *entry; bodies && (entry = readdir(bodies));) {
        const uint64_t body = strtoull(entry->d_name, NULL, 16);
        if (!map_get(used, &body, sizeof body))
            journal_remove_body(journal, body);
    }
    if (bodies)
        closedir(bodies);
    free(path);
    map_free(used, NULL);
    return result;
}

int journal_recover(struct journal *journal,
                    int (*rescue)(void *context, uint64_t body, const char *path, struct error *),
                    void *context, struct error *error)
{
    sqlite3_stmt *query = journal->queries[READ_REVISIONS];
    int result = 0, status = 0;
    while (result == 0 && (status = sqlite3_step(query)) == SQLITE_ROW) {
        const uint64_t body = (uint64_t)sqlite3_column_int64(query, 0);
        result = rescue(context, body, (const char *)sqlite3_column_text(query, 1), error);
        sqlite3_reset(query);
        if (result == 0)
            result = journal_note_revision(journal, body, NULL, error);
    }
    sqlite3_reset(query);
    if (result == 0 && status != SQLITE_DONE)
        result = fail(journal, error);
    return result < 0 ? result : remove_unused_bodies(journal, error);
}
