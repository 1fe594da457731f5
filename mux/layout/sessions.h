/* The files that hold the sessions: one record each. These calls block, for a moment. */
#pragma once

#include "client/base/json.h"
#include "core/base/strings.h"

#define SESSION_DEFAULT "main"

enum { SESSION_VERSION = 1, SESSION_NAME_MAX = 64 };

enum session_state { SESSION_MISSING, SESSION_DAMAGED, SESSION_NEWER, SESSION_READ };

int sessions_check_name(const char *name, struct error *error);
NEVER_NULL char *sessions_path(const char *name);

NEVER_NULL cJSON *sessions_empty_record(void);
/* `*record` is NULL unless it was read. */
enum session_state sessions_read(const char *name, cJSON **record);
/* Readers see the whole old or the whole new record. It does not wait for the disk. */
int sessions_write(const char *name, const cJSON *record, struct error *error);

/* A session lasts as long as it has a window. */
bool sessions_exists(const char *name);
/* Adds those that exist, in order. */
void sessions_list(struct strings *names);
/* The one that was saved last, other than `except`, which may be NULL; or NULL. */
char *sessions_latest(const char *except);
