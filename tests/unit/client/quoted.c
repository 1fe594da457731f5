#include "tests/unit/client/quoted.h"

#include <string.h>

cJSON *quoted_json(const char *text)
{
    char *json = mem_string(text ? text : "");
    for (char *quote = json; (quote = strchr(quote, '\''));)
        *quote = '"';
    cJSON *value = json_parse(json, strlen(json));
    free(json);
    return value;
}
