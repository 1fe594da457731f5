/* The versions that operations displaced; see core/files/operation.h. */
#pragma once

#include "core/files/operation.h"
#include "guest/service.h"

struct kept_version {
    const char *name;  /* from message_kept_name */
    const char *label; /* the path that it is listed under */
    enum file_kept kind;
    int root;
    const char *path; /* where it is now, if it may be kept by a hard link; else NULL */
    int fd;           /* the file itself; -1 if it cannot be read */
};

/* These return 0 or a negative errno. */
int kept_save(struct task *task, struct guest *guest, const struct kept_version *version);
int kept_open(const struct guest *guest, const char *name, int *fd);
int kept_drop(const struct guest *guest, const char *name);

/* How that version was kept; KEPT_NOTHING if it is not there. */
enum file_kept kept_kind(const struct guest *guest, const char *name);
/* Removes what is too old or too much, unless that was done a moment ago. */
void kept_expire(struct task *task, struct guest *guest);
