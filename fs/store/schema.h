/* The journal's tables, and bringing older ones up to date. False means an error of SQLite's. */
#pragma once

#include "fs/store/bodies.h"

#include <sqlite3.h>

enum { SCHEMA_VERSION = 2 };

bool schema_prepare(sqlite3 *database, int version, const struct bodies *bodies);
