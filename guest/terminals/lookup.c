#include "guest/terminals/lookup.h"

#include "core/base/text.h"

#include <stdio.h>

static struct hosted *find_id(const struct daemon *daemon, uint64_t id)
{
    LIST_EACH (hosted, &daemon->terminals, struct hosted, link) {
        if (console_status(hosted->console)->id == id)
            return hosted;
    }
    return NULL;
}

/* Without a name, any that still runs. */
static bool has_name(const struct term_status *status, const char *name)
{
    return name[0] ? text_equals(status->name, name) : status->activity != TERM_EXITED;
}

static bool old_daemon_has_name(const struct daemon *daemon, const char *name)
{
    for (size_t i = 0; i < daemon->old_daemon.list.count; i++) {
        if (has_name(&daemon->old_daemon.list.items[i], name))
            return true;
    }
    return false;
}

/* The oldest. */
static struct hosted *find_name(const struct daemon *daemon, const char *name)
{
    LIST_EACH (hosted, &daemon->terminals, struct hosted, link) {
        if (has_name(console_status(hosted->console), name) && (name[0] || !hosted->killed))
            return hosted;
    }
    return NULL;
}

static void choose_name(const struct daemon *daemon, struct term_open *open)
{
    int number = 0;
    do
        snprintf(open->name, sizeof(open->name), "%d", number++);
    while (find_name(daemon, open->name) || old_daemon_has_name(daemon, open->name));
}

static int refuse_id(const struct daemon *daemon, const struct term_open *open,
                     enum term_refusal *refusal, struct error *error)
{
    if (open->epoch != 0 && open->epoch != daemon->epoch) {
        *refusal = TERM_REFUSAL_RESTARTED;
        return error_set(error, ESRCH, "the sandbox restarted, so this terminal's process is gone");
    }
    *refusal = TERM_REFUSAL_MISSING;
    return error_set(error, ESRCH, "this terminal's process is gone");
}

int lookup_open(struct daemon *daemon, struct term_open *open, const char *directory,
                struct hosted **hosted, enum term_refusal *refusal, struct error *error)
{
    const uint64_t id = open->id ? open->id : open->writer;
    *hosted = find_id(daemon, id);
    if (*hosted || term_list_find(&daemon->old_daemon.list, id))
        return 0;
    if (open->id)
        return refuse_id(daemon, open, refusal, error);
    const bool is_for_old_daemon = old_daemon_has_name(daemon, open->name);
    struct hosted *named = is_for_old_daemon ? NULL : find_name(daemon, open->name);
    if ((named || is_for_old_daemon) && open->may_attach) {
        *hosted = named;
        return 0;
    }
    if (!open->may_create) {
        *refusal = TERM_REFUSAL_MISSING;
        return error_set(error, ENOENT, "there is no such terminal; `easel term ls` lists them");
    }
    if ((named || is_for_old_daemon) && open->name[0]) {
        *refusal = TERM_REFUSAL_TAKEN;
        return error_set(error, EEXIST,
                         "a terminal of that name exists; choose another name, or end it with "
                         "`easel term kill`");
    }
    *refusal = TERM_REFUSAL_OTHER;
    if (daemon->terminals.count + daemon->old_daemon.list.count >= TERM_COUNT_MAX)
        return error_set(error, EMFILE,
                         "the sandbox has %d terminals, the most it may; end one with "
                         "`easel term kill`",
                         TERM_COUNT_MAX);
    if (!open->name[0])
        choose_name(daemon, open);
    return hosted_create(daemon, open, directory, hosted, error);
}
