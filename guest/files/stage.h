/* Folders through which large bodies pass, to and from the service's files endpoints. */
#pragma once

#include "guest/service.h"

/* A fresh private folder, or NULL. */
char *stage_make(const struct guest *guest);
/* Removes the folder and frees its path, which may be NULL. */
void stage_remove(char *folder);
