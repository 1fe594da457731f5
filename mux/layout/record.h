/* Windows as JSON, and back. */
#pragma once

#include "client/sandbox/sandbox.h"

struct cJSON;
struct layout;

enum { RECORD_VERSION = 1 };

NEVER_NULL char *record_write(const struct layout *layout);
/* Leaves out what makes no sense, and panes of unknown sandboxes. The rest is as store_restore. */
void record_open(struct task *task, struct layout *layout, const struct cJSON *record,
                 const struct sandbox *sandbox, const char *wanted);
