#include "client/sandbox/decisions.h"

#include "client/sandbox/kind.h"
#include "core/base/text.h"

#include <ctype.h>
#include <string.h>

enum { HOST_SIZE = 256 };

/* Policies know neither case nor ports. */
static void normalize(char name[HOST_SIZE], const char *host)
{
    text_shorten(name, HOST_SIZE, host);
    char *colon = strchr(name, ':');
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "0123456789")])
        *colon = '\0';
    for (char *at = name; *at; at++)
        *at = (char)(isascii(*at) ? tolower(*at) : *at);
}

void decisions_add(struct decisions *decisions, const char *host, bool allowed, int64_t time)
{
    char name[HOST_SIZE];
    normalize(name, host);
    for (size_t i = 0; i < decisions->count; i++) {
        struct decision *same = &decisions->items[i];
        if (same->allowed == allowed && text_equals(same->host, name)) {
            same->time = LARGER(same->time, time);
            same->count++;
            return;
        }
    }
    if (decisions->count == DECISIONS_LIMIT)
        return;
    decisions->items = mem_resize(decisions->items, decisions->count + 1, sizeof(struct decision));
    decisions->items[decisions->count++] = (struct decision){mem_string(name), allowed, time, 1};
}

static int compare(const void *a, const void *b)
{
    const struct decision *one = a;
    const struct decision *other = b;
    if (one->time != other->time)
        return one->time > other->time ? -1 : 1;
    return strcmp(one->host, other->host);
}

int decisions_get(struct task *task, struct sandbox *sandbox, struct decisions *decisions,
                  struct error *error)
{
    *decisions = (struct decisions){0};
    int result = provider_require(sandbox_provider(sandbox), PROVIDER_DECISIONS, error);
    if (result < 0)
        return result;
    result = sandbox_kind(sandbox)->policy->decisions(task, sandbox, decisions, error);
    if (decisions->count > 0)
        qsort(decisions->items, decisions->count, sizeof(struct decision), compare);
    return result < 0 ? error_prefix(error, result, "%s", sandbox_title(sandbox)) : 0;
}

void decisions_free(struct decisions *decisions)
{
    for (size_t i = 0; i < decisions->count; i++)
        free(decisions->items[i].host);
    free(decisions->items);
    *decisions = (struct decisions){0};
}
