/* What the files of the guest's backend share. Not for use outside this folder. */
#pragma once

#include "client/files/backend.h"
#include "client/link/link.h"
#include "core/files/messages.h"
#include "core/link/records.h"

struct guest_files {
    struct sandbox *sandbox;
    struct link *link;
    struct guest_events *events; /* NULL where nobody observes */
    bool is_older;               /* the guest is of the first release */
};

/* One call: a channel, with records both ways. */
struct exchange {
    struct guest_files *files;
    const struct access *access;
    struct records records;
};

typedef int exchange_fn(struct task *task, struct exchange *exchange, void *context,
                        struct error *error);

int exchange_open(struct task *task, struct guest_files *files, const struct access *access,
                  const char *service, enum wire_priority priority, struct exchange *exchange,
                  struct error *error);
void exchange_close(struct exchange *exchange);
/*
 * Runs `talk` on a new channel, and again if the session was lost or the sandbox fell asleep under
 * an access that wakes. Fails with the codes of client/files/files.h.
 */
int exchange_run(struct task *task, struct guest_files *files, const struct access *access,
                 const char *service, enum wire_priority priority, exchange_fn *talk, void *context,
                 struct error *error);
/* Turns the failure of a channel into one of those codes. */
int exchange_explain(const struct guest_files *files, int code, struct error *error);
/* Sends the draft, if there is one, as the request's last record. */
int exchange_end_request(struct task *task, struct exchange *exchange, struct error *error);
/* The reply's next record; its end is an error here. */
int exchange_next(struct task *task, struct exchange *exchange, struct unpack *record,
                  struct error *error);
/* Fails unless the record was read to its end without a fault. */
int exchange_check(const struct unpack *record, struct error *error);
bool exchange_has_endpoints(const struct exchange *exchange);

/* The members of files_guest_backend. */
int guest_list(struct task *task, void *self, const struct access *access,
               const struct files_list_request *request, struct error *error);
int guest_fetch(struct task *task, void *self, const struct access *access,
                const char *const *paths, size_t count,
                void (*fetched)(void *context, const struct files_content *content), void *context,
                struct error *error);
int guest_read(struct task *task, void *self, const struct access *access,
               struct files_range *range, struct error *error);
int guest_apply(struct task *task, void *self, const struct access *access,
                struct files_batch *batch, struct error *error);
int guest_lock(struct task *task, void *self, const struct access *access, const char *path,
               struct files_lock_answer *answer, struct error *error);
int guest_kept_list(struct task *task, void *self, const struct access *access,
                    void (*found)(void *context, const struct files_kept *kept), void *context,
                    struct error *error);
int guest_kept_read(struct task *task, void *self, const struct access *access,
                    struct files_kept_id id, int fd, struct error *error);
int guest_kept_drop(struct task *task, void *self, const struct access *access,
                    struct files_kept_id id, struct error *error);
