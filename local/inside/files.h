/* The file orders. They run inside the sandbox, so no path or link can name a file of the host.
 * Each returns 0 or -errno and may add a descriptor to `answer`. */
#pragma once

#include "local/common/control.h"

int files_read(const cJSON *arguments, struct control_message *answer);
int files_write(const cJSON *arguments, struct control_message *answer);
int files_stat(const cJSON *arguments, struct control_message *answer);
int files_list(const cJSON *arguments, struct control_message *answer);
int files_mkdir(const cJSON *arguments, struct control_message *answer);
int files_delete(const cJSON *arguments, struct control_message *answer);
