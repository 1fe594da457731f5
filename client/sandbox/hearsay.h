/* What one process has heard of a sandbox, for another of the same build, which then need not ask.
 */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/base/pack.h"

void hearsay_pack(const struct sandbox *sandbox, struct buf *out);
/* Takes it in unless this process has heard later. Returns the sandbox; NULL if it is malformed. */
struct sandbox *hearsay_take(struct provider *provider, struct unpack *in);
/* For a process that lives on hearsay: the listing on disk is others' to keep. */
void hearsay_only(struct provider *provider);
