#include "local/proxy/proxy.h"

#include "core/task/io.h"
#include "local/egress/decisions.h"
#include "local/proxy/session.h"

enum { CONNECTION_LIMIT = 512 }; /* further ones wait their turn */

struct proxy {
    struct session_rules rules;
    struct io *listener;
    struct task_group *acceptor;
};

struct arrival {
    struct session_rules *rules;
    int fd;
};

struct proxy *proxy_new(const char *secrets_folder)
{
    struct proxy *proxy = MEM_NEW(struct proxy);
    proxy->rules.decisions = decisions_new();
    proxy->rules.secrets_folder = mem_string(secrets_folder);
    proxy->rules.uplink = uplink_new();
    return proxy;
}

void proxy_free(struct proxy *proxy)
{
    cJSON_Delete(proxy->rules.policy);
    cJSON_Delete(proxy->rules.decisions);
    free(proxy->rules.secrets_folder);
    uplink_free(proxy->rules.uplink);
    authority_free(proxy->rules.authority);
    free(proxy);
}

static void serve(struct task *task, void *argument)
{
    struct arrival *arrival = argument;
    session_serve(task, arrival->rules, arrival->fd);
    free(arrival);
}

static void accept_all(struct task *task, void *argument)
{
    struct proxy *proxy = argument;
    struct task_group *sessions = task_group_new(task_loop(task));
    struct arrival arrival = {.rules = &proxy->rules};
    while (task_group_wait(task, sessions, CONNECTION_LIMIT - 1, CLOCK_NEVER) == 0 &&
           io_accept(task, proxy->listener, &arrival.fd, NULL) == 0)
        task_group_spawn(sessions, serve, mem_copy(&arrival, sizeof arrival));
    task_group_close(task, sessions);
}

void proxy_listen(uv_loop_t *loop, struct proxy *proxy, int listener)
{
    if (!proxy->rules.authority)
        proxy->rules.authority = authority_new();
    proxy->listener = io_adopt(loop, listener);
    proxy->acceptor = task_group_new(loop);
    task_group_spawn(proxy->acceptor, accept_all, proxy);
}

bool proxy_is_listening(const struct proxy *proxy)
{
    return proxy->listener != NULL;
}

void proxy_stop(struct task *task, struct proxy *proxy)
{
    task_group_close(task, proxy->acceptor);
    io_close(proxy->listener);
    proxy->acceptor = NULL;
    proxy->listener = NULL;
}

void proxy_set_policy(struct proxy *proxy, const cJSON *policy)
{
    cJSON_Delete(proxy->rules.policy);
    proxy->rules.policy = policy ? mem_require(cJSON_Duplicate(policy, true)) : NULL;
    session_review(&proxy->rules);
}

struct uplink *proxy_uplink(const struct proxy *proxy)
{
    return proxy->rules.uplink;
}

const cJSON *proxy_decisions(const struct proxy *proxy)
{
    return proxy->rules.decisions;
}

void proxy_append_authorities(const struct proxy *proxy, struct buf *out)
{
    authority_append_certificate(proxy->rules.authority, out);
    if (uplink_ca_file(proxy->rules.uplink))
        authority_append_others(uplink_ca_file(proxy->rules.uplink), out);
}
