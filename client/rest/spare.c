#include "client/rest/spare.h"

#include "client/sandbox/internal.h"
#include "core/net/peer.h"
#include "core/net/proxy.h"
#include "core/net/websocket_dial.h"

enum { KEPT_MS = 10000, OPENING_MS = 2000 };

struct spare {
    enum { SPARE_NONE, SPARE_OPENING, SPARE_KEPT } state;
    struct peer *peer;
    struct condition changed;
};

static struct spare *spare_of(struct provider *provider)
{
    static const struct provider_part kind = {.size = sizeof(struct spare)};
    return provider_part(provider, &kind);
}

/* A failure is left for the dial to meet again, and to explain. */
static struct peer *open_connection(struct task *task, struct provider *provider)
{
    const struct provider_settings *settings = provider_settings(provider);
    char *proxy = proxy_for(settings->endpoint);
    const struct route route = {settings->endpoint, NULL, settings->ca_file, proxy, OPENING_MS};
    struct peer *peer = websocket_connect(task, client_tls(provider->client), &route);
    free(proxy);
    return peer;
}

void spare_keep(struct task *task, struct provider *provider)
{
    struct spare *spare = spare_of(provider);
    if (spare->state != SPARE_NONE)
        return;
    spare->state = SPARE_OPENING;
    spare->peer = open_connection(task, provider);
    spare->state = SPARE_KEPT;
    condition_signal(&spare->changed);
    const int64_t deadline = clock_ms() + KEPT_MS;
    while (spare->peer && condition_wait(task, &spare->changed, deadline) == 0)
        continue;
    peer_free(spare->peer);
    spare->peer = NULL;
    spare->state = SPARE_NONE;
}

struct peer *spare_take(struct task *task, struct provider *provider)
{
    struct spare *spare = spare_of(provider);
    while (spare->state == SPARE_OPENING && condition_wait(task, &spare->changed, CLOCK_NEVER) == 0)
        continue;
    struct peer *peer = spare->peer;
    spare->peer = NULL;
    condition_signal(&spare->changed);
    return peer;
}
