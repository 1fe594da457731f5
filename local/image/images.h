/* The unpacked images, and those on their way. Each is described in the service's form. */
#pragma once

#include "core/base/error.h"
#include "core/task/task.h"
#include "local/common/json.h"

struct images;

/* Loads what is under `folder`. Imports grow in `scratch`. Close `*images` after a failure too. */
int images_open(uv_loop_t *loop, const char *folder, const char *scratch, struct images **images,
                struct error *error);
void images_close(struct task *task, struct images *images);
bool images_are_busy(const struct images *images);

/* Starts to import a checked reference unless that has been done, and returns the image's id. */
NEVER_NULL const char *images_import(struct images *images, const char *reference,
                                     const cJSON *labels, const cJSON *uplink);
/* NULL if there is none. */
cJSON *images_describe(const struct images *images, const char *id);
NEVER_NULL cJSON *images_list(const struct images *images);
/* The variables of one that is ready. */
int images_environment(const struct images *images, const char *id, const cJSON **environment,
                       struct error *error);
int images_delete(struct task *task, struct images *images, const char *id, struct error *error);
