#include "fs/store/journal.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/task/lock.h"
#include "fs/store/database.h"
#include "fs/store/schema.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONG_LOG = 128 << 10 };

enum query {
    BEGIN,
    COMMIT,
    ROLLBACK,
    WRITE,
    REMOVE,
    READ,
    WRITE_HISTORY,
    REMOVE_HISTORY,
    READ_HISTORIES,
    READ_FACTS,
    WRITE_MACHINE,
    QUERY_COUNT,
};

static const char *const query_texts[QUERY_COUNT] = {
    [BEGIN] = "BEGIN",
    [COMMIT] = "COMMIT",
    [ROLLBACK] = "ROLLBACK",
    [WRITE] = "INSERT OR REPLACE INTO changes VALUES (nullif(?1, 0), ?2)",
    [REMOVE] = "DELETE FROM changes WHERE id = ?1",
    [READ] = "SELECT id, record FROM changes ORDER BY id",
    [WRITE_HISTORY] = "INSERT OR REPLACE INTO histories VALUES (?1, ?2)",
    [REMOVE_HISTORY] = "DELETE FROM histories WHERE path = ?1",
    [READ_HISTORIES] = "SELECT path, history FROM histories",
    [READ_FACTS] = ("SELECT machine, (SELECT max(id) FROM changes), "
                    "(SELECT sum(length(record)) FROM changes) FROM facts"),
    [WRITE_MACHINE] = "UPDATE facts SET machine = ?1",
};

struct journal {
    char *folder;
    char *path;
    int lock;
    struct bodies *bodies;
    sqlite3 *database;
    sqlite3_stmt *queries[QUERY_COUNT];
    uint64_t machine;
    int64_t last_row;    /* rows are not used again, so one whose removal failed is never hit */
    bool held_something; /* when it was opened */
    bool is_damaged;
    uint32_t depth;    /* of journal_begin */
    int failure;       /* within that */
    struct buf doomed; /* the bodies that go at its commit */
};

static int fail(const struct journal *journal, struct error *error)
{
    const int code = sqlite3_errcode(journal->database);
    const bool full = code == SQLITE_FULL || sqlite3_system_errno(journal->database) == ENOSPC;
    const bool damaged = code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR ||
                         code == SQLITE_DONE;
    return error_set(error,
                     full      ? ENOSPC
                     : damaged ? EBADMSG
                               : EIO,
                     "cannot use the journal in %s: %s%s", journal->folder,
                     sqlite3_errmsg(journal->database),
                     full ? "; free some space on this computer" : "");
}

static int run(struct journal *journal, enum query query, struct error *error)
{
    const int result =
        sqlite3_step(journal->queries[query]) == SQLITE_DONE ? 0 : fail(journal, error);
    sqlite3_reset(journal->queries[query]);
    return result;
}

static int read_facts(struct journal *journal, struct error *error)
{
    if (!database_prepare(journal->database, query_texts, journal->queries, QUERY_COUNT))
        return fail(journal, error);
    sqlite3_stmt *facts = journal->queries[READ_FACTS];
    if (sqlite3_step(facts) != SQLITE_ROW)
        return fail(journal, error);
    journal->machine = (uint64_t)sqlite3_column_int64(facts, 0);
    journal->last_row = sqlite3_column_int64(facts, 1);
    sqlite3_reset(facts);
    return 0;
}

static int open_database(struct journal *journal, struct error *error)
{
    int fd = -1, version = 0;
    int result = file_open_private(journal->path, 0, &fd, error);
    file_close(&fd);
    if (result < 0)
        return result;
    if (sqlite3_open_v2(journal->path, &journal->database,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL))
        return fail(journal, error);
    database_execute(journal->database, "PRAGMA locking_mode = EXCLUSIVE");
    if (!database_read_version(journal->database, &version))
        return fail(journal, error);
    if (version > SCHEMA_VERSION)
        return error_set(error, EPROTONOSUPPORT,
                         "the journal in %s was written by a newer easel; use that one",
                         journal->folder);
    if (!journal->bodies && (result = bodies_open(journal->folder, &journal->bodies, error)) < 0)
        return result;
    if (!schema_prepare(journal->database, version, journal->bodies))
        return fail(journal, error);
    return read_facts(journal, error);
}

/* Its bodies have their labels, by which they are salvaged. */
static int start_afresh(struct journal *journal, struct error *error)
{
    static const char *const suffixes[] = {"-wal", ""};
    sqlite3_db_config(journal->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    database_close(&journal->database, journal->queries, QUERY_COUNT);
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        char *old = mem_format("%s%s", journal->path, suffixes[i]);
        char *aside = mem_format("%s/damaged.db%s", journal->folder, suffixes[i]);
        rename(old, aside);
        free(old);
        free(aside);
    }
    journal->is_damaged = true;
    return open_database(journal, error);
}

/* EAGAIN: a mount has it. ENOENT: there is none, and `create` is false. */
static int open_numbered(const char *folder, int number, bool create, struct journal **opened,
                         struct error *error)
{
    struct journal *journal = MEM_NEW(struct journal);
    journal->folder = mem_format("%s/journal-%d", folder, number);
    journal->path = path_join(journal->folder, "journal.db");
    journal->lock = -1;
    char *lock = path_join(journal->folder, "lock");
    int result = create ? file_make_directories(journal->folder, error)
                 : access(journal->folder, F_OK) == 0 ? 0
                                                      : -ENOENT;
    if (result == 0)
        result = lock_try(lock, &journal->lock, error);
    if (result == 0 && (result = open_database(journal, error)) == -EBADMSG)
        result = start_afresh(journal, error);
    if (result == 0) {
        /* Whoever looks first must not take the news of the damage with them. */
        char *note = path_join(journal->folder, "damaged");
        if (journal->is_damaged)
            file_replace(note, "", 0, NULL);
        journal->is_damaged |= access(note, F_OK) == 0;
        free(note);
        journal->held_something =
            journal_had_changes(journal) || bodies_any_labelled(journal->bodies);
        *opened = journal;
    } else {
        journal_close(journal);
    }
    free(lock);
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
    database_close(&journal->database, journal->queries, QUERY_COUNT);
    bodies_close(journal->bodies);
    file_close(&journal->lock);
    buf_free(&journal->doomed);
    free(journal->folder);
    free(journal->path);
    free(journal);
}

bool journal_had_changes(const struct journal *journal)
{
    return journal->last_row || journal->is_damaged;
}

const struct bodies *journal_bodies(const struct journal *journal)
{
    return journal->bodies;
}

uint64_t journal_machine(const struct journal *journal)
{
    return journal->machine;
}

int journal_set_machine(struct journal *journal, uint64_t machine, struct error *error)
{
    if (journal->machine == machine)
        return 0;
    journal->machine = machine;
    sqlite3_bind_int64(journal->queries[WRITE_MACHINE], 1, (int64_t)machine);
    return run(journal, WRITE_MACHINE, error);
}

bool journal_take_damage(struct journal *journal, struct error *report)
{
    if (!journal->is_damaged)
        return false;
    char *note = path_join(journal->folder, "damaged");
    unlink(note);
    free(note);
    journal->is_damaged = false;
    error_format(report, EIO,
                 "the journal in %s was damaged, as by a power cut, and changes in it may be lost; "
                 "its saves are under 'easel conflicts'",
                 journal->folder);
    return true;
}

void journal_add_files(const struct journal *journal, struct strings *paths)
{
    bodies_add_folders(journal->bodies, paths);
    strings_add(paths, journal->path);
    strings_adopt(paths, mem_format("%s-wal", journal->path));
    strings_add(paths, journal->folder);
    strings_adopt(paths, path_parent(journal->folder));
}

void journal_compact(struct journal *journal)
{
    char *log = mem_format("%s-wal", journal->path);
    struct stat status;
    if (stat(log, &status) == 0 && status.st_size > LONG_LOG)
        sqlite3_wal_checkpoint_v2(journal->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    free(log);
}

void journal_begin(struct journal *journal)
{
    if (journal->depth++ == 0)
        journal->failure = run(journal, BEGIN, NULL);
}

int journal_end(struct journal *journal, int result, struct error *error)
{
    journal->failure = journal->failure ? journal->failure : result;
    if (--journal->depth > 0)
        return result;
    result = journal->failure ? journal->failure : run(journal, COMMIT, error);
    if (result < 0)
        run(journal, ROLLBACK, NULL);
    const uint64_t *doomed = (const uint64_t *)(const void *)journal->doomed.data;
    for (size_t i = 0; result == 0 && i < journal->doomed.length / sizeof *doomed; i++)
        bodies_remove(journal->bodies, doomed[i]);
    buf_truncate(&journal->doomed, 0);
    return result;
}

int journal_write(struct journal *journal, struct record *record, struct error *error)
{
    struct buf packed = {0};
    record_pack(&packed, record);
    const int64_t row = record->row ? record->row : ++journal->last_row;
    sqlite3_bind_int64(journal->queries[WRITE], 1, row);
    sqlite3_bind_blob64(journal->queries[WRITE], 2, packed.data, packed.length, SQLITE_STATIC);
    const int result = run(journal, WRITE, error);
    if (result == 0)
        record->row = row;
    buf_free(&packed);
    return result;
}

/* The label goes first, or a crash would leave a body that looks like unsent work. */
int journal_remove(struct journal *journal, const struct record *record, struct error *error)
{
    journal_begin(journal);
    bodies_unlabel(journal->bodies, record->body);
    const uint64_t bodies[] = {record->body, record->base};
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        if (bodies[i])
            buf_append(&journal->doomed, &bodies[i], sizeof bodies[i]);
    sqlite3_bind_int64(journal->queries[REMOVE], 1, record->row);
    return journal_end(journal, run(journal, REMOVE, error), error);
}

static struct unpack column(sqlite3_stmt *query, int index)
{
    const void *bytes = sqlite3_column_blob(query, index);
    return unpack_start(bytes, (size_t)sqlite3_column_bytes(query, index));
}

int journal_read(struct journal *journal, void (*found)(void *context, struct record *record),
                 void *context, struct error *error)
{
    sqlite3_stmt *query = journal->queries[READ];
    int status = 0;
    while ((status = sqlite3_step(query)) == SQLITE_ROW) {
        struct record record = {.row = sqlite3_column_int64(query, 0)};
        if (record_unpack(column(query, 1), &record) && record.journal) {
            found(context, &record);
            continue;
        }
        journal_remove(journal, &(struct record){.row = record.row}, NULL);
        journal->is_damaged = true;
        record_free(&record);
    }
    const int result = status == SQLITE_DONE ? 0 : fail(journal, error);
    sqlite3_reset(query);
    return result;
}

int journal_write_history(struct journal *journal, const char *path, const struct buf *packed)
{
    const enum query query = packed->length > 0 ? WRITE_HISTORY : REMOVE_HISTORY;
    sqlite3_bind_text(journal->queries[query], 1, path, -1, SQLITE_STATIC);
    if (packed->length > 0)
        sqlite3_bind_blob64(journal->queries[query], 2, packed->data, packed->length,
                            SQLITE_STATIC);
    return run(journal, query, NULL);
}

void journal_read_histories(struct journal *journal,
                            void (*found)(void *context, const char *path, struct unpack packed),
                            void *context)
{
    sqlite3_stmt *query = journal->queries[READ_HISTORIES];
    while (sqlite3_step(query) == SQLITE_ROW) {
        const char *path = (const char *)sqlite3_column_text(query, 0);
        if (path)
            found(context, path, column(query, 1));
    }
    sqlite3_reset(query);
}
