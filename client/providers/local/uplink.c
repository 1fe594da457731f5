#include "client/providers/local/uplink.h"

#include "core/net/proxy_variables.h"

cJSON *uplink_add(cJSON *body, const struct provider *provider)
{
    const char *const settings[][2] = {
        {"ca_file", provider_settings(provider)->ca_file},
        {"https_proxy", proxy_variable(true)},
        {"http_proxy", proxy_variable(false)},
        {"no_proxy", proxy_exemptions()},
    };
    cJSON *uplink = cJSON_AddObjectToObject(body, "uplink");
    for (size_t i = 0; i < COUNT_OF(settings); i++)
        if (settings[i][1])
            cJSON_AddStringToObject(uplink, settings[i][0], settings[i][1]);
    return body;
}
