#include "client/sandbox/allow.h"

#include "client/sandbox/declared.h"
#include "client/sandbox/gate.h"
#include "client/sandbox/kind.h"
#include "client/sandbox/news.h"
#include "client/sandbox/record.h"
#include "client/sandbox/transition.h"
#include "core/base/file.h"

#include <string.h>

enum { TAKES_EFFECT_MS = 20000, LOOK_AGAIN_MS = 500 };

int allow_check_host(const char *host, struct error *error)
{
    struct egress egress;
    const bool is_host = egress_parse(host, NULL, &egress, NULL) == 0 && egress.hosts.count == 1 &&
                         !strchr(host, ',');
    egress_free(&egress);
    if (!is_host)
        return error_set(error, EINVAL,
                         "'%.260s' is not one host name, such as api.example.com or *.example.com",
                         host);
    return 0;
}

/* Until the policy is reported. A sandbox that is asleep may not report one. */
static int await_effect(struct task *task, struct sandbox *sandbox, const struct egress *egress,
                        struct error *error)
{
    for (const int64_t deadline = clock_ms() + TAKES_EFFECT_MS;;) {
        int result = gate_look(task, sandbox, error);
        if (result < 0 ||
            (!sandbox_report(sandbox)->egress && sandbox_state(sandbox) != SANDBOX_RUNNING))
            return result;
        struct error cause;
        if (sandbox_kind(sandbox)->policy->judge(sandbox, egress, &cause) == 0)
            return 0;
        if (clock_ms() >= deadline || cause.kind == ERROR_UNKNOWN_PART)
            return error_set(error, SANDBOX_UNSURE, "the service took it, but reports another: %s",
                             cause.text);
        if (task_sleep(task, LOOK_AGAIN_MS) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
}

static int send_policy(struct task *task, struct sandbox *sandbox, const struct egress *egress,
                       struct error *error)
{
    const struct kind_policy *policy = sandbox_kind(sandbox)->policy;
    const struct access access = {ACCESS_WAKES, "easel egress"};
    struct error cause = {0};
    int result = policy->apply(task, sandbox, egress, &cause);
    if (result < 0 && cause.kind == ERROR_WRONG_STATE) {
        result = gate_look(task, sandbox, &cause);
        if (result == 0 && sandbox_state(sandbox) != SANDBOX_RUNNING)
            result = gate_pass(task, sandbox, &access, &cause);
        if (result == 0)
            result = policy->apply(task, sandbox, egress, &cause);
    }
    if (result == 0)
        result = await_effect(task, sandbox, egress, &cause);
    if (result < 0)
        return error_set(error, result, "cannot change the egress policy of %s: %s",
                         sandbox_title(sandbox), cause.text);
    return 0;
}

/* While the policy changes, other processes must take the old one and the new one alike. */
static int change(struct task *task, struct sandbox *sandbox, struct declaration *declaration,
                  const struct egress *egress, const char *hosts, struct error *error)
{
    struct declaration next = *declaration;
    next.wider = (char *)hosts;
    int result = declared_store(task, sandbox, &next, error);
    if (result < 0)
        return result;
    result = send_policy(task, sandbox, egress, error);
    if (result == 0) {
        next = (struct declaration){.hosts = (char *)hosts, .injections = declaration->injections};
        result = declared_store(task, sandbox, &next, error);
    } else if (!sandbox_is_trouble(result)) {
        declared_store(task, sandbox, declaration, NULL);
    }
    return result;
}

static int refuse_undeclared(const struct sandbox *sandbox, struct error *error)
{
    return error_set(error, ENOENT,
                     "this computer has no declared egress for %s, so easel leaves its policy "
                     "alone: set 'egress' under [provider %s] in the settings first",
                     sandbox_title(sandbox), provider_name(sandbox_provider(sandbox)));
}

/* Without a declaration, only a policy that is open needs no change. */
static int check_open(struct task *task, struct sandbox *sandbox, const struct egress *egress,
                      struct error *error)
{
    const int result = egress->declared ? 0 : gate_look(task, sandbox, error);
    if (result < 0 || egress->declared ||
        sandbox_kind(sandbox)->policy->judge(sandbox, egress, NULL) == 0)
        return result;
    return refuse_undeclared(sandbox, error);
}

static int widen(struct task *task, struct sandbox *sandbox, struct declaration *declaration,
                 const char *host, bool *was_open, struct error *error)
{
    /* A change that was cut short is completed too. Injections bring their own hosts. */
    const char *present = declaration->wider ? declaration->wider : declaration->hosts;
    struct egress egress;
    int result = declared_parse(sandbox, &(struct declaration){0}, present, &egress, error);
    *was_open = egress.open;
    if (result == 0 && egress.open) {
        egress.declared |= declaration->injections.count > 0;
        result = check_open(task, sandbox, &egress, error);
    } else if (result == 0) {
        if (!strings_contain(&egress.hosts, host))
            strings_add(&egress.hosts, host);
        char *hosts = strings_join(&egress.hosts, ",");
        egress_free(&egress);
        result = declared_parse(sandbox, declaration, hosts, &egress, error);
        if (result == 0)
            result = change(task, sandbox, declaration, &egress, hosts, error);
        free(hosts);
    }
    egress_free(&egress);
    return result;
}

static int reset(struct task *task, struct sandbox *sandbox, struct declaration *declaration,
                 struct error *error)
{
    struct egress egress;
    int result = declared_parse(sandbox, declaration, declaration->hosts, &egress, error);
    if (result == 0)
        result = egress.declared ? send_policy(task, sandbox, &egress, error)
                                 : refuse_undeclared(sandbox, error);
    if (result == 0 && declaration->wider) {
        free(declaration->wider);
        declaration->wider = NULL;
        result = declared_store(task, sandbox, declaration, error);
    }
    egress_free(&egress);
    return result;
}

/* `host` is NULL for a reset. */
static int change_in_turn(struct task *task, struct sandbox *sandbox, const char *host,
                          bool *was_open, struct error *error)
{
    struct declaration declaration = {0};
    int reservation = -1;
    int result = provider_require(sandbox_provider(sandbox), PROVIDER_EGRESS, error);
    if (result == 0)
        result = record_reserve(task, sandbox, clock_ms() + TRANSITION_MS, &reservation, error);
    if (result == 0)
        result = declared_load(sandbox, &declaration, error);
    if (result == 0)
        result = host ? widen(task, sandbox, &declaration, host, was_open, error)
                      : reset(task, sandbox, &declaration, error);
    file_close(&reservation);
    declared_free(&declaration);
    news_send(sandbox);
    return result;
}

int allow_host(struct task *task, struct sandbox *sandbox, const char *host, bool *was_open,
               struct error *error)
{
    const int result = allow_check_host(host, error);
    return result < 0 ? result : change_in_turn(task, sandbox, host, was_open, error);
}

int allow_reset(struct task *task, struct sandbox *sandbox, struct error *error)
{
    return change_in_turn(task, sandbox, NULL, NULL, error);
}
