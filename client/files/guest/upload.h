/* Sending the bodies of a batch: small stretches over the link, large ones over the endpoints. */
#pragma once

#include "client/files/guest/guest.h"

/* Set `exchange` and `progress` in a zeroed one. */
struct upload {
    struct exchange *exchange;
    struct body_progress progress;
    uint64_t moved;        /* of all bodies so far */
    uint64_t records;      /* sent so far */
    struct exchange stage; /* keeps the guest's folder for uploads in being */
    char *stage_folder;
    bool is_for_older; /* in the first release's words */
    bool avoids_endpoints;
    struct error local_failure; /* a body could not be read */
};

/* Sends the operation and its body. `plainly`: all of it, and over the link. */
int upload_operation(struct task *task, struct upload *upload,
                     const struct file_operation *operation, bool plainly, struct error *error);
/* Not before the guest has answered. */
void upload_end(struct upload *upload);
