/* Fetching an image with skopeo and unpacking it with umoci. */
#pragma once

#include "core/task/task.h"
#include "local/proxy/uplink.h"

/*
 * Makes "rootfs" in `folder`, and adds "environment" and "sizeInMB" to `record`. Meanwhile it keeps
 * a line for the user in `*progress`, which the caller frees.
 */
int import_image(struct task *task, const char *reference, const struct uplink *uplink,
                 const char *folder, cJSON *record, char **progress, struct error *error);
