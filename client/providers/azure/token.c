#include "client/providers/azure/token.h"

#include "client/providers/azure/source.h"
#include "client/sandbox/internal.h"
#include "core/base/file.h"
#include "core/base/text.h"
#include "core/task/lock.h"

#include <inttypes.h>
#include <unistd.h>

enum {
    CACHE_VERSION = 1,
    MARGIN_MS = 4 * 60 * 1000, /* the az CLI hands out its old token until five minutes are left */
    UNKNOWN_LIFETIME_MS = 10 * 60 * 1000,
    FAILURE_MS = 3000,
    LOCK_MS = 5000, /* on top of what the holder may take */
};

struct token_cache {
    char *token;
    int64_t refresh_at; /* by clock_wall_ms, as is `expires_at` */
    int64_t expires_at;
    struct error failure; /* of the last attempt, repeated until `failure_until` */
    int64_t failure_until;
};

static void release_cache(void *part)
{
    free(((struct token_cache *)part)->token);
}

static struct token_cache *cache_of(struct provider *provider)
{
    static const struct provider_part kind = {sizeof(struct token_cache), release_cache};
    return provider_part(provider, &kind);
}

const char *token_in_use(struct provider *provider)
{
    return cache_of(provider)->token;
}

static bool is_usable(const struct token_cache *cache, const char *refused)
{
    return cache->token && !text_equals(cache->token, refused) &&
           clock_wall_ms() < cache->refresh_at;
}

static void keep(struct token_cache *cache, const char *token, int64_t refresh_at,
                 int64_t expires_at)
{
    free(cache->token);
    cache->token = mem_string(token);
    cache->refresh_at = refresh_at;
    cache->expires_at = expires_at;
}

static int load(const char *path, struct token_cache *cache)
{
    cJSON *stored = NULL;
    const int result = json_load(path, CACHE_VERSION, &stored, NULL);
    if (json_text(stored, "token"))
        keep(cache, json_text(stored, "token"), json_integer(stored, "refresh_at", 0),
             json_integer(stored, "expires_at", 0));
    cJSON_Delete(stored);
    return result;
}

static void store(const char *path, const struct token_cache *cache)
{
    cJSON *stored = cJSON_CreateObject();
    cJSON_AddStringToObject(stored, "token", cache->token);
    cJSON_AddNumberToObject(stored, "refresh_at", (double)cache->refresh_at);
    cJSON_AddNumberToObject(stored, "expires_at", (double)cache->expires_at);
    json_store(path, CACHE_VERSION, stored, NULL);
    cJSON_Delete(stored);
}

static int mint(struct task *task, struct provider *provider, struct error *error)
{
    struct token_cache *cache = cache_of(provider);
    if (clock_ms() < cache->failure_until)
        return error_from(error, &cache->failure);
    struct minted minted;
    const int result = source_mint(task, provider, &minted, &cache->failure);
    client_log(provider->client, "%s: %s", provider->settings->name,
               result == 0 ? "got a new token" : "got no token");
    if (result < 0) {
        cache->failure.code = result;
        cache->failure_until = result == -ECANCELED ? 0 : clock_ms() + FAILURE_MS;
        return error_from(error, &cache->failure);
    }
    const int64_t now = clock_wall_ms();
    const int64_t left = minted.expires > 0 ? minted.expires * 1000 - now : UNKNOWN_LIFETIME_MS;
    keep(cache, minted.token, now + LARGER(left - MARGIN_MS, left / 2), now + left);
    free(minted.token);
    return 0;
}

static char *shared_path(const struct provider *provider)
{
    char *name = mem_format("token-%016" PRIx64, source_fingerprint(provider->settings));
    char *path = provider_path(provider, PLACE_RUNTIME, name);
    free(name);
    return path;
}

static int renew(struct task *task, struct provider *provider, const char *refused,
                 struct error *error)
{
    char *path = shared_path(provider);
    char *lock = provider_path(provider, PLACE_RUNTIME, "token.lock");
    int fd = -1;
    const int64_t deadline = clock_ms() + 2 * (provider->settings->timeout_ms + LOCK_MS);
    int result = lock_acquire(task, lock, deadline, &fd, error);
    const bool is_newer = result == 0 && load(path, cache_of(provider)) == -EPROTONOSUPPORT;
    if (result == 0 && !is_usable(cache_of(provider), refused)) {
        result = mint(task, provider, error);
        if (result == 0 && !is_newer)
            store(path, cache_of(provider));
    }
    file_close(&fd);
    free(lock);
    free(path);
    return result == -ETIMEDOUT ? SANDBOX_UNREACHABLE : result;
}

int token_get(struct task *task, struct provider *provider, const char *refused, char **token,
              struct error *error)
{
    const struct token_cache *cache = cache_of(provider);
    int result = 0;
    if (!is_usable(cache, refused) &&
        (result = provider_make_directory(provider, PLACE_RUNTIME, error)) == 0)
        result = renew(task, provider, refused, error);
    /* A refresh that fails early leaves a token that still works. */
    if (result < 0 && (refused || !cache->token || clock_wall_ms() >= cache->expires_at))
        return result;
    *token = mem_string(cache->token);
    return 0;
}

void token_unshare(struct provider *provider)
{
    char *path = shared_path(provider);
    struct token_cache shared = {0};
    if (load(path, &shared) == 0 && text_equals(shared.token, token_in_use(provider)))
        unlink(path);
    free(shared.token);
    free(path);
}
