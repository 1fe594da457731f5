/* Handing a file of the laptop's to a program in a sandbox. */
#pragma once

#include "client/sandbox/sandbox.h"

/* Opens a regular file that is not too large. */
int handover_open(const char *path, int *fd, struct error *error);
/* Whether its bytes begin as PNG, JPEG, GIF, WebP, BMP or TIFF do. */
bool handover_is_image(int fd);
/*
 * Stores the file outside the root, waking the sandbox, and gives its path there, to free. That
 * needs no quoting, and its last part is `name` as far as can be. It needs the guest.
 */
int handover_upload(struct task *task, struct sandbox *sandbox, int fd, const char *name,
                    char **stored, struct error *error);
