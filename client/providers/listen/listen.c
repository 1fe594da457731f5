#include "client/providers/listen/listen.h"

#include "client/link/dial.h"
#include "client/providers/single.h"
#include "client/sandbox/internal.h"
#include "core/base/unix_socket.h"
#include "core/net/url.h"
#include "core/task/lock.h"

static const struct key keys[] = {
    OWN_KEY("address", form_address, struct listen_settings, address),
    OWN_KEY("cert_file", form_file, struct listen_settings, cert_file),
    OWN_KEY("key_file", form_file, struct listen_settings, key_file),
    {0},
};

static int finish_settings(struct provider_settings *settings, struct error *error)
{
    const struct listen_settings *own = settings->own;
    if (!own->address)
        return keys_require(false, "address", error);
    if (own->cert_file || own->key_file)
        return keys_require(own->cert_file && own->key_file,
                            own->cert_file ? "key_file" : "cert_file", error);
    struct url url;
    const bool is_loopback =
        url_parse_address(own->address, &url, NULL) == 0 && url_is_loopback(&url);
    url_free(&url);
    return is_loopback ? 0
                       : error_set(error, EINVAL,
                                   "plain ws is for loopback only: set cert_file and key_file");
}

/* The sandbox is whichever gateway has the pairing key, and that is kept by the provider's name. */
static char *address(const struct provider_settings *settings)
{
    return mem_string(settings->name);
}

static int list(struct task *task, struct provider *provider, struct reports *reports,
                struct error *error)
{
    (void)task, (void)error;
    char *path = provider_path(provider, PLACE_RUNTIME, LISTEN_GATEWAY_LOCK);
    single_describe(provider, lock_is_held(path), reports_add(reports));
    free(path);
    return 0;
}

static int dial(struct task *task, struct sandbox *sandbox, const struct access *access,
                struct dialled *dialled, struct error *error)
{
    (void)access;
    const char *name = provider_name(sandbox_provider(sandbox));
    char *path = provider_path(sandbox_provider(sandbox), PLACE_RUNTIME, LISTEN_SOCKET);
    int fd = -1;
    int result = unix_socket_connect(path, &fd, NULL);
    free(path);
    if (result < 0)
        return error_set(error, SANDBOX_UNREACHABLE,
                         "nothing listens for %s: run 'easel listen %s'", name, name);
    dialled->pipe = byte_pipe_from_socket(task_loop(task), fd);
    result = dial_await_hello(task, sandbox, dialled, error);
    return result == -ENODATA ? error_prefix(error, SANDBOX_UNREACHABLE, "%s", name) : result;
}

const struct provider_kind listen_kind = {
    .type = {.name = "listen",
             .keys = keys,
             .own_size = sizeof(struct listen_settings),
             .finish = finish_settings},
    .traits = SINGLE_TRAITS | 1U << PROVIDER_HAS_GATEWAY,
    .address = address,
    .list = list,
    .look = single_look,
    .dial = dial,
};
