/* What one process has heard of a sandbox, for another of the same build, to spare it asking. */
#pragma once

#include "client/sandbox/sandbox.h"
#include "core/base/pack.h"

void shared_report_pack(const struct sandbox *sandbox, struct buf *out);
/* Takes it in unless this process has heard later. Returns the sandbox; NULL if it is malformed. */
struct sandbox *shared_report_take(struct provider *provider, struct unpack *in);
/* For a process that has only shared reports: the listing on disk is others' to keep. */
void shared_report_keep_no_listing(struct provider *provider);
