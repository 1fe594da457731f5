/* JSON for tables of cases, written with ' in place of ". */
#pragma once

#include "client/base/json.h"

/* NULL for NULL or for what is no JSON. */
cJSON *quoted_json(const char *text);
