/* Finding easel-local, and starting it on demand. */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"

/* Without any there is no need to start it for a listing. */
bool local_host_has_sandboxes(void);
/* Its URL and its token, both to free. */
int local_host_find(struct task *task, char **endpoint, char **token, struct error *error);
/* The process id of a running host that lacks some of this version's calls; or 0. */
int64_t local_host_outdated(void);
/* What the host has to say about a new sandbox, to free; or NULL. */
char *local_host_notice(const char *id);
