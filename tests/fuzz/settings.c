/* The settings file, and the declarations of egress in it. */
#include "tests/fuzz/fuzz.h"

#include "client/settings/settings.h"
#include "core/base/text.h"

#include <assert.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    setenv("HOME", "/nonexistent", 1);
    struct settings *settings = NULL;
    struct error error;
    if (settings_parse("config", (const char *)data, size, &settings, &error) < 0)
        assert(strstr(error.text, "line ") && text_is_printable(error.text, strlen(error.text)));
    else
        assert(settings->provider_count > 0 && settings->providers[0].root[0] == '/');
    settings_free(settings);
    return 0;
}
