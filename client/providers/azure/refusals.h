/* What a reply of Azure's means, told by its error code before its status. It does no I/O. */
#pragma once

#include "client/rest/verdict.h"

/* `body` is NULL where it is empty or no JSON; `is_empty` tells which. */
struct verdict refusals_judge(int status, const char *header_code, const cJSON *body,
                              bool is_empty);
