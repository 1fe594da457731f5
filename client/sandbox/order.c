#include "client/sandbox/order.h"

#include "client/sandbox/declared.h"
#include "client/sandbox/internal.h"
#include "client/sandbox/registry.h"
#include "client/sandbox/transition.h"
#include "client/sandbox/trust.h"
#include "core/base/file.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/task/lock.h"

#include <string.h>

enum {
    MOST_CREATES = 3,
    SEARCHES = 4, /* for a create whose answer was lost: it takes a second or so to be listed */
    FIRST_SEARCH_PAUSE_MS = 250,
};

int order_start(struct order *order, const struct provider *provider,
                const struct sandbox_plan *plan, struct error *error)
{
    *order = (struct order){.plan = plan};
    random_hex(order->nonce, sizeof(order->nonce));
    return egress_parse(plan->egress ? plan->egress : provider->settings->egress, &plan->injections,
                        &order->egress, error);
}

void order_free(struct order *order)
{
    egress_free(&order->egress);
    free(order->image);
    free(order->snapshot);
}

void order_add_values(const struct order *order, struct strings *values)
{
    for (size_t i = 0; i < order->plan->environment.count; i++)
        strings_add(values, strchr(order->plan->environment.items[i], '=') + 1);
}

/* Held from the check of the name to the create, so that two commands cannot both take it. */
static int lock_names(struct task *task, struct provider *provider, int *fd, struct error *error)
{
    char *path = provider_path(provider, PLACE_RUNTIME, "create.lock");
    int result = provider_make_directory(provider, PLACE_RUNTIME, error);
    if (result == 0)
        result = lock_acquire(task, path, clock_ms() + TRANSITION_MS, fd, error);
    free(path);
    return result;
}

int order_check_name_free(struct task *task, struct provider *provider, const char *name,
                          struct error *error)
{
    const int result = provider_refresh(task, provider, error);
    const struct sandbox *other = NULL;
    for (size_t i = 0; result == 0 && (other = provider_sandbox(provider, i)); i++) {
        if (text_equals(other->report.label, name) || text_equals(sandbox_id(other), name))
            return error_set(error, EEXIST,
                             "a sandbox '%s' already exists in provider %s: choose another name, "
                             "or remove it with 'easel rm'",
                             name, provider_name(provider));
    }
    return result;
}

/* ENOENT: the service, asked several times, has none. */
static int find_by_nonce(struct task *task, struct provider *provider, const char *nonce,
                         struct sandbox **sandbox, struct error *error)
{
    for (uint32_t search = 0; search < SEARCHES; search++) {
        task_sleep(task, search > 0 ? FIRST_SEARCH_PAUSE_MS << search : 0);
        if (provider_refresh(task, provider, NULL) < 0)
            break;
        for (size_t i = 0; (*sandbox = provider_sandbox(provider, i)); i++) {
            if (text_equals((*sandbox)->report.nonce, nonce))
                return 0;
        }
        if (search + 1 == SEARCHES)
            return -ENOENT;
    }
    return error_prefix(error, SANDBOX_UNSURE, "it may have been made: see 'easel ls'");
}

static int send_create(struct task *task, struct provider *provider, const struct order *order,
                       struct sandbox **sandbox, struct error *error)
{
    struct report report = {0};
    int result = provider_kind(provider)->making->create(task, provider, order, &report, error);
    if (result == 0 && provider_sandbox_by_id(provider, report.id) &&
        !text_equals(report.nonce, order->nonce))
        result = error_set(error, SANDBOX_UNSURE, "the service answered with an older sandbox");
    if (result == 0 && !(*sandbox = registry_observe(provider, &report, registry_now())))
        result = error_set(error, EOVERFLOW, "the provider has too many sandboxes");
    report_free(&report);
    return result;
}

/* It is sent again only after an answer came: one that timed out may still be at work. */
static int create_once(struct task *task, struct provider *provider, const struct order *order,
                       struct sandbox **sandbox, struct error *error)
{
    for (uint32_t sent = 1;; sent++) {
        const int64_t started = clock_ms();
        int result = send_create(task, provider, order, sandbox, error);
        if (result != SANDBOX_UNSURE)
            return result;
        const bool timed_out = clock_ms() - started >= provider->settings->timeout_ms;
        result = find_by_nonce(task, provider, order->nonce, sandbox, error);
        if (result != -ENOENT)
            return result;
        if (timed_out || sent == MOST_CREATES)
            return error_prefix(error, SANDBOX_UNSURE, "none is listed so far, so try again");
    }
}

int order_place(struct task *task, struct provider *provider, const struct order *order,
                struct sandbox **sandbox, struct error *error)
{
    int lock = -1;
    int result = lock_names(task, provider, &lock, error);
    if (result == 0)
        result = order_check_name_free(task, provider, order->plan->name, error);
    if (result == 0) {
        task_shield(task);
        if ((result = create_once(task, provider, order, sandbox, error)) < 0)
            result = error_prefix(error, result, "cannot make %s", order->plan->name);
        task_unshield(task);
    }
    file_close(&lock);
    return result;
}

int order_record(struct task *task, const struct order *order, struct sandbox *sandbox,
                 struct error *error)
{
    const struct sandbox_plan *plan = order->plan;
    const struct declaration declaration = {.hosts = (char *)plan->egress,
                                            .injections = plan->injections};
    int result = 0;
    if (plan->egress || plan->injections.count > 0)
        result = declared_store(task, sandbox, &declaration, error);
    return result == 0 && plan->trusted ? trust_set(task, sandbox, true, error) : result;
}
