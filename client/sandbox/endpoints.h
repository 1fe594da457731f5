/*
 * The service's whole-file calls. Each passes the gate, keeps to the budget,
 * and retries where that is safe; client/sandbox/sandbox.h lists the failures. Paths are absolute,
 * and obey the path rules after the first slash. Uploads and directories belong to root.
 */
#pragma once

#include "client/net/body.h"
#include "client/sandbox/sandbox.h"

enum endpoints_type { ENDPOINTS_FILE, ENDPOINTS_DIRECTORY, ENDPOINTS_SYMLINK };

struct endpoints_entry {
    char *name;               /* checked; NULL from endpoints_stat */
    char *target;             /* of a symlink, where the service gives it; else NULL */
    enum endpoints_type type; /* a FIFO, socket or device looks like an empty file */
    uint32_t mode;            /* the low nine bits */
    uint64_t size;
    int64_t modified; /* whole seconds */
};

struct endpoints_listing {
    struct endpoints_entry *entries;
    size_t count;
};

/* Follows a final symlink. EFBIG past the sink's limit. Never read what may be a FIFO. */
int endpoints_read(struct task *task, struct sandbox *sandbox, const struct access *access,
                   const char *path, struct body_sink *sink, struct error *error);
/* Makes missing parents. Not atomic: a failure may leave a fragment. EFBIG past BODY_LIMIT. */
int endpoints_write(struct task *task, struct sandbox *sandbox, const struct access *access,
                    const char *path, const struct body_source *source, uint32_t mode,
                    struct error *error);
/* Follows a final symlink. A name that breaks the path rules makes it EPROTO. */
int endpoints_list(struct task *task, struct sandbox *sandbox, const struct access *access,
                   const char *path, struct endpoints_listing *listing, struct error *error);
/* Describes a final symlink as itself. */
int endpoints_stat(struct task *task, struct sandbox *sandbox, const struct access *access,
                   const char *path, struct endpoints_entry *entry, struct error *error);
/* Makes missing parents too; a directory that exists is no failure. */
int endpoints_mkdir(struct task *task, struct sandbox *sandbox, const struct access *access,
                    const char *path, uint32_t mode, struct error *error);
/* A file or an empty directory; never use it on a symlink. What is missing is no failure. */
int endpoints_delete(struct task *task, struct sandbox *sandbox, const struct access *access,
                     const char *path, struct error *error);

void endpoints_entry_free(struct endpoints_entry *entry);
void endpoints_listing_free(struct endpoints_listing *listing);
