/* A volume's life: setting it up at its first access, following its sandbox, and ending it. */
#pragma once

#include "fs/driver/volume.h"

NEVER_NULL struct volume *volume_new(const struct volume_host *host, struct sandbox *sandbox,
                                     uint32_t slot);
void volume_free(struct task *task, struct volume *volume);
/* Opens its journal and cache, unless they are open, and sends what the journal holds. */
int volume_activate(struct volume *volume, struct error *error);
/* Gives back all that it holds, if it is gone or hidden, once nothing is open or unsent. */
void volume_retire(struct task *task, struct volume *volume);
/* Follows the sandbox's last reported state, and the user's trust and pins. */
void volume_follow(struct volume *volume);
/* Whether it was reported gone, and now there is a sandbox of that id again. */
bool volume_has_returned(const struct volume *volume);
/* Starts making the view as new as the sandbox is now. It wakes nothing. */
void volume_catch_up(struct volume *volume);
bool volume_is_catching_up(const struct volume *volume);
