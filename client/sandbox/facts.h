/* What easel finds out about a sandbox with one command at first use, and remembers on disk. */
#pragma once

#include "client/sandbox/sandbox.h"

struct facts {
    bool has_shell; /* without one, all else is "" or 0 */
    char user[65];  /* the configured user, else the image's; a number if it has no name */
    uint32_t uid;
    uint32_t gid;
    char home[256];   /* absolute and checked, or "" */
    char machine[33]; /* uname -m */
};

/* Finding them out also makes `root` if it is missing, owned by the user. Needs the endpoints. */
int facts_get(struct task *task, struct sandbox *sandbox, const struct access *access,
              const struct facts **facts, struct error *error);
/* Whether they are on disk, which means that this computer has used the sandbox. */
bool facts_are_known(const struct sandbox *sandbox);
