/* Whether the sandbox can be reached, as the calls to it have shown, and waking it. */
#pragma once

#include "fs/driver/volume.h"

void connectivity_set(struct volume *volume, enum connectivity connectivity);
/* Only the service's own word makes a sandbox gone, which ends its journal. */
enum connectivity connectivity_after_failure(const struct volume *volume);
/* For opening a file: wakes the sandbox if the settings say so, and never fails for lack of it. */
int connectivity_need_awake(struct volume *volume, const struct demand *demand);
/* DEMAND_WAIT, unless the sandbox is gone or is offline and has had its moment to come back. */
int connectivity_wait(const struct volume *volume, const struct demand *demand);
/* The same for a demand that depends on the journal being sent. */
int connectivity_wait_for_outbox(const struct volume *volume, const struct demand *demand);

/* For the jobs that talk to the sandbox. */

/* Makes `demand` the one that `woken_by` names. */
void connectivity_set_wake_reason(struct volume *volume, const struct demand *demand);
struct access connectivity_access(const struct volume *volume, enum access_intent intent);
int connectivity_connect(struct task *task, struct volume *volume, const struct access *access,
                         struct error *error);
/* Learns from how a call ended. Returns the errno for whoever needed it, or 0 to try again. */
int connectivity_note_result(struct volume *volume, int result, const struct error *error);
