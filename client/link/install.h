/* Putting the guest into a sandbox through the files endpoints, and remembering where it is. */
#pragma once

#include "client/link/guest_binary.h"
#include "client/sandbox/facts.h"

/* Adds the folders to try, best first. Those under the root are left out if there are others. */
void install_folders(const struct sandbox *sandbox, const struct facts *facts,
                     struct strings *folders);
/* Any number of clients may do this at once. A failure leaves nothing under the guest's name. */
int install_guest(struct task *task, struct sandbox *sandbox, const struct access *access,
                  const struct guest_binary *binary, const char *folder, struct error *error);

/* Whether any easel has put a guest in the usual place. It takes one request, and wakes nothing. */
bool install_is_present(struct task *task, struct sandbox *sandbox);

/* The path that this guest last started from, or NULL. */
char *install_recall(const struct sandbox *sandbox, const struct guest_binary *binary);
void install_remember(const struct sandbox *sandbox, const char *path);
