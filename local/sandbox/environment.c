#include "local/sandbox/environment.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "local/node_proxy.h"
#include "local/sandbox/record.h"

#include <string.h>

enum { BUNDLE_LIMIT = 16 * 1024 * 1024 };

#define OWN_AUTHORITIES "/run/egress/own-authorities.pem"
#define ALL_AUTHORITIES "/run/egress/authorities.pem"
#define NODE_PRELOAD "/run/egress/node-proxy.js"
#define APT_SETTINGS "/run/egress/apt.conf"
#define OWN_HOSTS "localhost,.localhost,127.0.0.1,0.0.0.0,::1"

typedef const char *const variable[2];

static variable for_all[] = {
    {"PATH", "/root/.local/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
    {"HOME", "/root"},
    {"USER", "root"},
    {"LOGNAME", "root"},
    {"LANG", "C.UTF-8"},
    {NULL},
};

static variable for_machine[] = {
    {"SHELL", "/bin/bash"},
    {"NPM_CONFIG_GLOBALCONFIG", "/etc/npmrc"},
    {NULL},
};

static variable for_image[] = {{"APT_CONFIG", APT_SETTINGS}, {NULL}};

/* As root, tar would give files to users that do not exist here, and fail. */
static variable for_root_alone[] = {{"TAR_OPTIONS", "--no-same-owner"}, {NULL}};

/* All but node's replace the system's authorities. */
static variable for_proxy[] = {
    {"no_proxy", OWN_HOSTS},
    {"NO_PROXY", OWN_HOSTS},
    {"NODE_USE_ENV_PROXY", "1"},
    {"NODE_OPTIONS", "--require=" NODE_PRELOAD},
    {"NODE_EXTRA_CA_CERTS", OWN_AUTHORITIES},
    {"SSL_CERT_FILE", ALL_AUTHORITIES},
    {"CURL_CA_BUNDLE", ALL_AUTHORITIES},
    {"GIT_SSL_CAINFO", ALL_AUTHORITIES},
    {"REQUESTS_CA_BUNDLE", ALL_AUTHORITIES},
    {"PIP_CERT", ALL_AUTHORITIES},
    {"CARGO_HTTP_CAINFO", ALL_AUTHORITIES},
    {NULL},
};

static const char *const proxy_names[] = {"http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"};

/* Where Debian and Fedora keep theirs. */
static const char *const system_bundles[] = {"/etc/ssl/certs/ca-certificates.crt",
                                             "/etc/pki/tls/certs/ca-bundle.crt"};

static void set(cJSON *merged, const char *name, const char *value)
{
    cJSON_DeleteItemFromObjectCaseSensitive(merged, name);
    cJSON_AddStringToObject(merged, name, value);
}

static void set_table(cJSON *merged, const variable *table)
{
    for (; (*table)[0]; table++)
        set(merged, (*table)[0], (*table)[1]);
}

static void set_map(cJSON *merged, const cJSON *map)
{
    for (const cJSON *item = json_first(map); item; item = item->next)
        set(merged, item->string, item->valuestring);
}

static cJSON *merge(const cJSON *record, const struct jail *jail, const struct proxy *proxy)
{
    cJSON *merged = mem_require(cJSON_CreateObject());
    set_table(merged, for_all);
    set_table(merged, record_view(record) == VIEW_MACHINE ? for_machine : for_image);
    if (!jail_has_users(jail))
        set_table(merged, for_root_alone);
    set_map(merged, json_member(record, "imageEnvironment"));
    if (proxy_is_listening(proxy)) {
        char *url = mem_format("http://%s:%d", CONTROL_PROXY_ADDRESS, CONTROL_PROXY_PORT);
        for (size_t i = 0; i < COUNT_OF(proxy_names); i++)
            set(merged, proxy_names[i], url);
        set_table(merged, for_proxy);
        free(url);
    }
    set_map(merged, json_member(record, "environment"));
    return merged;
}

cJSON *environment_list(const cJSON *record, const struct jail *jail, const struct proxy *proxy,
                        const cJSON *further)
{
    cJSON *merged = merge(record, jail, proxy);
    set_map(merged, further);
    cJSON *list = mem_require(cJSON_CreateArray());
    for (const cJSON *item = merged->child; item; item = item->next) {
        char *assignment = mem_format("%s=%s", item->string, item->valuestring);
        cJSON_AddItemToArray(list, cJSON_CreateString(assignment));
        free(assignment);
    }
    cJSON_Delete(merged);
    return list;
}

static void put(struct task *task, struct jail *jail, const char *path, const char *text)
{
    cJSON *order = mem_require(cJSON_CreateObject());
    cJSON_AddStringToObject(order, "path", path);
    cJSON_AddTrueToObject(order, "parents");
    struct control_message answer;
    if (jail_order(task, jail, CONTROL_WRITE, order, &answer, NULL) == 0 && answer.fd_count > 0)
        file_write_all(answer.fds[0], text, strlen(text), NULL);
    control_close_fds(&answer);
}

static void provision_for_proxy(struct task *task, struct jail *jail, const struct proxy *proxy)
{
    struct buf bundle = {0};
    proxy_append_authorities(proxy, &bundle);
    put(task, jail, OWN_AUTHORITIES, buf_text(&bundle));
    for (size_t i = 0; i < COUNT_OF(system_bundles); i++)
        if (file_read(system_bundles[i], BUNDLE_LIMIT, &bundle, NULL) == 0)
            break;
    put(task, jail, ALL_AUTHORITIES, buf_text(&bundle));
    put(task, jail, NODE_PRELOAD, node_proxy);
    buf_free(&bundle);
}

static void provision_image(struct task *task, const cJSON *record, struct jail *jail,
                            const struct proxy *proxy)
{
    /* Most images' /etc/profile sets PATH anew, so a terminal would lose the image's own. */
    cJSON *merged = merge(record, jail, proxy);
    struct buf text = {0};
    buf_append_text(&text, "[ \"$USER\" != root ] || export PATH=");
    text_append_shell_word(&text, json_text(merged, "PATH"));
    buf_append_byte(&text, '\n');
    cJSON_Delete(merged);
    put(task, jail, "/etc/profile.d/00-easel-path.sh", buf_text(&text));

    buf_truncate(&text, 0);
    if (!jail_has_users(jail))
        buf_append_text(&text, "APT::Sandbox::User \"root\";\n");
    if (proxy_is_listening(proxy))
        buf_append_text(&text, "Acquire::https::CaInfo \"" ALL_AUTHORITIES "\";\n");
    put(task, jail, APT_SETTINGS, buf_text(&text));
    buf_free(&text);
}

void environment_provision(struct task *task, const cJSON *record, struct jail *jail,
                           const struct proxy *proxy)
{
    if (record_view(record) != VIEW_MACHINE)
        provision_image(task, record, jail, proxy);
    if (proxy_is_listening(proxy))
        provision_for_proxy(task, jail, proxy);
}
