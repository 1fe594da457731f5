#include "local/egress/decisions.h"

#include "core/base/clock.h"
#include "core/base/text.h"

#include <string.h>

enum { KEPT = 50, PATH_SHOWN = 200 };

cJSON *decisions_new(void)
{
    cJSON *decisions = mem_require(cJSON_CreateObject());
    cJSON *lists = cJSON_AddObjectToObject(decisions, "networkEgress");
    cJSON_AddArrayToObject(lists, "allowed");
    cJSON_AddArrayToObject(lists, "denied");
    return decisions;
}

/* Without the query, which often holds a token. */
static void add_path(cJSON *entry, const char *target)
{
    struct buf path = {0};
    text_append_printable(&path, target, SMALLER(strcspn(target, "?"), PATH_SHOWN));
    cJSON_AddStringToObject(entry, "path", buf_text(&path));
    buf_free(&path);
}

void decisions_add(cJSON *decisions, bool is_allowed, const struct destination *destination,
                   const struct head *request, const char *rule)
{
    cJSON *entry = mem_require(cJSON_CreateObject());
    json_add_time(entry, "timestamp", clock_wall_ms());
    cJSON_AddStringToObject(entry, "host", destination->host);
    cJSON_AddStringToObject(entry, "method", request->method);
    cJSON_AddStringToObject(entry, "scheme", destination->is_secure ? "https" : "http");
    if (request->target[0] == '/')
        add_path(entry, request->target);
    if (rule)
        cJSON_AddStringToObject(entry, "matchedRule", rule);
    cJSON *list =
        json_member(json_member(decisions, "networkEgress"), is_allowed ? "allowed" : "denied");
    cJSON_InsertItemInArray(list, 0, entry);
    cJSON_DeleteItemFromArray(list, KEPT);
}
