/* Where easel's own files are: the "easel" folder under each XDG folder, and its programs. */
#pragma once

#include "core/base/error.h"

enum place {
    PLACE_CONFIG,
    PLACE_DATA,
    PLACE_STATE,
    PLACE_CACHE,
    PLACE_RUNTIME, /* without a usable XDG_RUNTIME_DIR, "run" under PLACE_STATE */
};

/* The user's home. */
NEVER_NULL const char *places_home(void);
/* The path of `name` (which may be "" or hold slashes) in a place. Nothing is made. */
NEVER_NULL char *places_path(enum place place, const char *name);
/* The same for a directory, which is made if missing and is private to the user. */
int places_directory(enum place place, const char *name, char **path, struct error *error);
/* One of easel's helper programs: beside this one, or where it is installed. */
int places_program(const char *name, char **path, struct error *error);
