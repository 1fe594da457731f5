/* Standard output for a long text: through the user's pager, where it is a terminal. */
#pragma once

#include "core/base/buf.h"
#include "core/base/error.h"
#include "core/task/task.h"

struct pager;

/* The pager starts with the first text. */
NEVER_NULL struct pager *pager_new(void);
/* EPIPE once the reader has left. */
int pager_write(struct task *task, struct pager *pager, const struct buf *text,
                struct error *error);
/* Waits until the user has left the pager. */
void pager_close(struct task *task, struct pager *pager);
