/* Listing directories again in the background, where pushed changes may have missed something. */
#pragma once

#include "fs/driver/volume.h"

NEVER_NULL struct relister *relister_new(void);
void relister_free(struct relister *relister);
/* The model's `list_again`. A listing that was watched is believed a little longer. */
void relister_add(struct node *directory, enum doubt doubt);
bool relister_is_running(const struct volume *volume);
