/* What the proxy may pass on of a request, and where to. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/net/head.h"
#include "local/egress/destination.h"

/* Whether `name` is a header's, and neither routes nor delimits the message. */
bool head_may_change(const char *name);

/*
 * Finds where a request goes, and leaves in it only what is meant for that server. `tunnel` is what
 * the connection was opened to, or NULL. EPERM if it names two hosts, and EPROTO if two servers
 * might read it differently.
 */
int head_route(struct head *head, const struct destination *tunnel, struct destination *destination,
               struct error *error);
/* Writes a routed request. `prefix` goes before its target. */
void head_write(const struct head *head, const char *prefix, struct buf *out);
