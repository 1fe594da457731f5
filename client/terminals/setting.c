#include "client/terminals/terminal.h"
#include "core/base/units.h"

#include <strings.h>

int terminal_history_setting(const struct client *client, int *lines, struct error *error)
{
    const struct settings *settings = client_settings(client);
    int64_t count = VT_HISTORY_DEFAULT;
    for (size_t i = 0; i < settings->mux_count; i++) {
        const struct settings_entry *entry = &settings->mux[i];
        if (strcasecmp(entry->key, "history") != 0)
            continue;
        int result = units_parse_count(entry->value, 0, VT_HISTORY_MAX, &count, error);
        if (result < 0)
            return settings_blame(settings, entry->line, error_prefix(error, result, "history"),
                                  error);
    }
    *lines = (int)count;
    return 0;
}
