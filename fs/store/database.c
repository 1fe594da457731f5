#include "fs/store/database.h"

bool database_execute(sqlite3 *database, const char *text)
{
    return sqlite3_exec(database, text, NULL, NULL, NULL) == SQLITE_OK;
}

bool database_read_version(sqlite3 *database, int *version)
{
    sqlite3_stmt *query = NULL;
    sqlite3_prepare_v2(database, "PRAGMA user_version", -1, &query, NULL);
    const bool is_read = query && sqlite3_step(query) == SQLITE_ROW;
    *version = is_read ? sqlite3_column_int(query, 0) : 0;
    sqlite3_finalize(query);
    return is_read;
}

bool database_prepare(sqlite3 *database, const char *const *texts, sqlite3_stmt **queries,
                      size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (sqlite3_prepare_v2(database, texts[i], -1, &queries[i], NULL) != SQLITE_OK)
            return false;
    return true;
}

void database_close(sqlite3 **database, sqlite3_stmt **queries, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        sqlite3_finalize(queries[i]);
        queries[i] = NULL;
    }
    sqlite3_close(*database);
    *database = NULL;
}
