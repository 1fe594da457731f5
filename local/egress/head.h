/* The part of an HTTP/1 message that comes before its body. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/base/strings.h"
#include "local/egress/destination.h"

struct head {
    const char *method;
    char *target;
    uint32_t status;
    uint32_t minor_version;
    struct strings names;
    struct strings values;
    bool is_chunked;
    bool has_body;
    bool wants_upgrade;
    bool keeps_alive;
};

void head_free(struct head *head);
/* The first value of that name, or NULL. */
const char *head_get(const struct head *head, const char *name);
void head_add(struct head *head, const char *name, const char *value);
void head_remove(struct head *head, const char *name);
/* Whether `name` is a header's, and neither routes nor delimits the message. */
bool head_may_change(const char *name);
/* Whether `length` bytes of `value` can stand in a header. */
bool head_is_value(const char *value, size_t length);

/*
 * Finds where a request goes, and leaves in it only what is meant for that server. `tunnel` is what
 * the connection was opened to, or NULL. EPERM if it names two hosts, and EPROTO if two servers
 * might read it differently.
 */
int head_route(struct head *head, const struct destination *tunnel, struct destination *destination,
               struct error *error);
/* Writes a routed request. `prefix` goes before its target. */
void head_write(const struct head *head, const char *prefix, struct buf *out);
