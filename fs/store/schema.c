#include "fs/store/schema.h"

#include "core/base/random.h"
#include "fs/model/record.h"
#include "fs/store/database.h"

#define ADDED_IN_2                                                                                 \
    "CREATE TABLE histories (path TEXT PRIMARY KEY, history BLOB NOT NULL) WITHOUT ROWID;"         \
    "PRAGMA user_version = 2; COMMIT"

/* Each change logs a few pages, so they are small. An empty journal is worth no wait for the disk.
 */
static const char creation[] =
    "PRAGMA page_size = 1024; PRAGMA synchronous = OFF; PRAGMA journal_mode = WAL; BEGIN;"
    "CREATE TABLE changes (id INTEGER PRIMARY KEY, record BLOB NOT NULL);"
    "CREATE TABLE facts (machine INTEGER); INSERT INTO facts VALUES (0);" ADDED_IN_2;

struct upgrade {
    const struct bodies *bodies;
    uint64_t journal; /* for the changes that were never sent */
};

/*
 * upgrade(id, record, the journal's id). Version 1 numbered a change when it sent it, so one with a
 * number keeps its name, under which it may have a receipt.
 */
static void upgrade_record(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const struct upgrade *upgrade = sqlite3_user_data(call);
    const void *bytes = sqlite3_value_blob(arguments[1]);
    struct record record = {0};
    struct buf packed = {0};
    if (record_unpack(unpack_start(bytes, (size_t)sqlite3_value_bytes(arguments[1])), &record)) {
        const bool was_sent = record.operation.number;
        record.journal = was_sent ? (uint64_t)sqlite3_value_int64(arguments[2]) : upgrade->journal;
        if (!was_sent)
            record.operation.number = (uint64_t)sqlite3_value_int64(arguments[0]);
        bodies_label(upgrade->bodies, record.body, record.operation.path, false);
        record_pack(&packed, &record);
    }
    sqlite3_result_blob64(call, buf_text(&packed), packed.length, SQLITE_TRANSIENT);
    record_free(&record);
    buf_free(&packed);
}

/* label(body, path), for what was flushed but not published. */
static void label_revision(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    const struct upgrade *upgrade = sqlite3_user_data(call);
    const char *path = (const char *)sqlite3_value_text(arguments[1]);
    if (path &&
        bodies_label(upgrade->bodies, (uint64_t)sqlite3_value_int64(arguments[0]), path, false) < 0)
        sqlite3_result_error_code(call, SQLITE_FULL);
}

static bool upgrade_from_1(sqlite3 *database, const struct bodies *bodies)
{
    struct upgrade *upgrade =
        mem_copy(&(struct upgrade){bodies, random_u64() | 1}, sizeof *upgrade);
    sqlite3_create_function_v2(database, "upgrade", 3, SQLITE_UTF8, upgrade, upgrade_record, NULL,
                               NULL, free);
    sqlite3_create_function(database, "label", 2, SQLITE_UTF8, upgrade, label_revision, NULL, NULL);
    return database_execute(
        database, "PRAGMA synchronous = FULL; BEGIN;"
                  "UPDATE changes SET record = upgrade(id, record, (SELECT id FROM facts));"
                  "SELECT label(body, path) FROM revisions; DROP TABLE revisions;"
                  "ALTER TABLE facts DROP COLUMN id;"
                  "ALTER TABLE facts DROP COLUMN last_number;" ADDED_IN_2);
}

bool schema_prepare(sqlite3 *database, int version, const struct bodies *bodies)
{
    return (version != 0 || database_execute(database, creation)) &&
           (version != 1 || upgrade_from_1(database, bodies)) &&
           database_execute(database,
                            "PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 750");
}
