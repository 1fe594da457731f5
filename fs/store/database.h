/* What the journal and the kept saves both do with SQLite. False means an error of SQLite's. */
#pragma once

#include <sqlite3.h>
#include <stdbool.h>
#include <stddef.h>

bool database_execute(sqlite3 *database, const char *text);
/* A new database has version 0. */
bool database_read_version(sqlite3 *database, int *version);
bool database_prepare(sqlite3 *database, const char *const *texts, sqlite3_stmt **queries,
                      size_t count);
/* Leaves it and its queries NULL, which they may be already. */
void database_close(sqlite3 **database, sqlite3_stmt **queries, size_t count);
