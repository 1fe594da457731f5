/* The versions that operations displaced; see core/files/operation.h. */
#pragma once

#include "core/files/operation.h"
#include "guest/files/look.h"
#include "guest/service.h"

#define KEPT_FOLDER "kept-1"
#define KEPT_INFO ".info"

struct kept_version {
    const char *name;  /* from message_kept_name */
    const char *label; /* the path that it is listed under */
    enum file_kept kind;
    const struct place *place; /* where it is now, if it may be kept by a hard link; else NULL */
    int fd;                    /* the file itself; -1 if it cannot be read */
    const char *target;        /* in place of both, for a symlink */
};

/* These return 0 or a negative errno. */
int kept_save(struct task *task, const struct guest *guest, const struct kept_version *version);
int kept_open(const struct guest *guest, const char *name, int *fd);
int kept_drop(const struct guest *guest, const char *name);

/* Moves what an interrupted attempt kept, if anything, to a name of its own. */
void kept_set_aside(const struct guest *guest, const char *name);
/* How that version was kept; KEPT_NOTHING if it is not there. */
enum file_kept kept_kind(const struct guest *guest, const char *name);
bool kept_parse_name(const char *name, uint64_t *journal, uint64_t *number);
