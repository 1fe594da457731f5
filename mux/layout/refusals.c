#include "mux/layout/refusals.h"

#include "client/link/link.h"
#include "client/sandbox/allow.h"
#include "client/sandbox/decisions.h"
#include "client/sandbox/declared.h"
#include "core/base/text.h"
#include "mux/layout/layout.h"

#include <string.h>

enum {
    FOCUSED_MS = 4000,
    UNFOCUSED_MS = 20000,
    RECENT_MS = 3600 * 1000,
    HOSTS_MAX = 100,
};

static bool is_focused(const struct source *source)
{
    const struct pane *pane = layout_pane(source->layout);
    return pane && pane->sandbox == source->sandbox;
}

/* The sandbox chose the text, so a pattern such as *.com is never offered. */
static bool is_worth_offering(const struct source *source, const struct decision *decision)
{
    return !decision->allowed &&
           (decision->time == 0 || decision->time > clock_wall_ms() - RECENT_MS) &&
           !strchr(decision->host, '*') && allow_check_host(decision->host, NULL) == 0 &&
           !strings_contain(&source->refusals.asked, decision->host) &&
           !declared_allows(source->sandbox, decision->host);
}

static bool are_equal(const struct strings *one, const struct strings *other)
{
    for (size_t i = 0; i < one->count && i < other->count; i++) {
        if (!text_equals(one->items[i], other->items[i]))
            return false;
    }
    return one->count == other->count;
}

static void look(struct task *task, struct source *source)
{
    struct decisions decisions;
    if (decisions_get(task, source->sandbox, &decisions, NULL) == 0) {
        struct strings hosts = {0};
        for (size_t i = 0; i < SMALLER(decisions.count, HOSTS_MAX); i++) {
            if (is_worth_offering(source, &decisions.items[i]))
                strings_add(&hosts, decisions.items[i].host);
        }
        if (!are_equal(&hosts, &source->refusals.hosts))
            display_redraw(source->layout->display);
        strings_free(&source->refusals.hosts);
        source->refusals.hosts = hosts;
    }
    decisions_free(&decisions);
}

void refusals_follow(struct task *task, void *argument)
{
    struct source *source = argument;
    struct provider *provider = sandbox_provider(source->sandbox);
    struct link *link = link_of(source->sandbox);
    if (!provider_can(provider, PROVIDER_DECISIONS) || !declared_restricts(source->sandbox))
        return;
    for (int64_t due = 0; !task_is_cancelled(task);) {
        if (link_state(link) != LINK_UP) {
            link_await_change(task, link, link_state(link), CLOCK_NEVER);
            continue;
        }
        if ((is_focused(source) || clock_ms() >= due) && provider_spare_percent(provider) > 0) {
            look(task, source);
            due = clock_ms() + UNFOCUSED_MS;
        }
        task_sleep(task, FOCUSED_MS);
    }
}

struct source *refusals_next(const struct layout *layout)
{
    struct source *first = NULL;
    LIST_EACH (source, &layout->sources, struct source, link) {
        if (source->refusals.hosts.count > 0 && (!first || is_focused(source)))
            first = source;
    }
    return first;
}

void refusals_note_asked(struct refusals *refusals, const char *host)
{
    struct strings rest = {0};
    for (size_t i = 0; i < refusals->hosts.count; i++) {
        if (!text_equals(refusals->hosts.items[i], host))
            strings_add(&rest, refusals->hosts.items[i]);
    }
    strings_add(&refusals->asked, host);
    strings_free(&refusals->hosts);
    refusals->hosts = rest;
}

void refusals_free(struct refusals *refusals)
{
    strings_free(&refusals->hosts);
    strings_free(&refusals->asked);
}
