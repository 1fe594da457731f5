/* Copies of sandboxes' files, from which others are made. They last only as long as the host. */
#pragma once

#include "local/sandbox/sandbox.h"

struct snapshots;

/* They are kept under `scratch`. */
NEVER_NULL struct snapshots *snapshots_new(const char *scratch);
void snapshots_close(struct task *task, struct snapshots *snapshots);

/* `*report` describes it in the service's form. */
int snapshots_take(struct task *task, struct snapshots *snapshots, struct sandbox *sandbox,
                   const cJSON *labels, cJSON **report, struct error *error);
NEVER_NULL cJSON *snapshots_list(const struct snapshots *snapshots);
size_t snapshots_count_of_image(const struct snapshots *snapshots, const char *image);
/* Fills a new sandbox's `folder` from the snapshot that a create `body` names, and makes its
 * record. */
int snapshots_restore(struct task *task, struct snapshots *snapshots, const cJSON *body,
                      const char *folder, cJSON **record, struct error *error);
/* One that is gone already is no error. */
int snapshots_delete(struct task *task, struct snapshots *snapshots, const char *id,
                     struct error *error);
