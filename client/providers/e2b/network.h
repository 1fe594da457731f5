/* E2B's calls about egress and secrets. */
#pragma once

#include "client/sandbox/kind.h"

/* In the metadata: the stamp of the policy that it was made with. */
#define NETWORK_LABEL "easel-egress"

extern const struct kind_policy e2b_policy;
extern const struct kind_secrets e2b_secrets;

/* A hash, to free. */
NEVER_NULL char *network_stamp(const cJSON *network);
/* For each whole report. */
void network_note_report(struct task *task, struct sandbox *sandbox, const struct report *report);
