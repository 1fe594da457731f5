#include "client/providers/azure/pages.h"

#include "client/rest/call.h"

#include <string.h>

enum { LINK_LIMIT = 16384 };

static int read_items(struct pages *pages, cJSON *reply, struct error *error)
{
    pages->was_linked = cJSON_IsObject(reply);
    cJSON *items = pages->was_linked ? json_get(reply, "value") : reply;
    if (!items)
        items = json_get(reply, "secrets");
    if (!cJSON_IsArray(items))
        return error_set(error, EPROTO, "the service's reply is not a list");
    cJSON *item = NULL;
    cJSON_ArrayForEach (item, items) {
        const int result = pages->item(pages->context, item, error);
        if (result < 0)
            return result;
        pages->count++;
    }
    return 0;
}

int pages_read(struct task *task, struct provider *provider, struct pages *pages,
               struct error *error)
{
    struct strings links = {0};
    int result = 0;
    for (bool more = true; more && result == 0;) {
        struct call call = {.method = "GET",
                            .path = pages->path,
                            .link = links.count > 0 ? links.items[links.count - 1] : NULL,
                            .optional = pages->optional,
                            .repeatable = true,
                            .wants_json = true};
        result = call_send(task, provider, &call, error);
        if (result == 0)
            result = read_items(pages, call.reply, error);
        const char *next = json_text(call.reply, "nextLink");
        more = result == 0 && next && *next;
        if (more && (links.count == PAGES_LIMIT || strings_contain(&links, next) ||
                     strnlen(next, LINK_LIMIT) == LINK_LIMIT))
            result = error_set(error, EPROTO, "the service's list has no end");
        else if (more)
            strings_add(&links, next);
        cJSON_Delete(call.reply);
    }
    strings_free(&links);
    return result;
}
