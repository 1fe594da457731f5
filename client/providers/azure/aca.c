#include "client/providers/azure/aca.h"

#include "client/base/json.h"
#include "client/settings/encoding.h"
#include "client/settings/ini.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/places.h"
#include "core/base/text.h"

#include <string.h>

/* How the CLI spells its shared defaults on disk is not published, so both styles are read. */
static const struct spelling {
    const char *key;
    const char *variable;
    const char *other_key;
} spellings[] = {
    {"subscription", "ACA_SUBSCRIPTION", "subscription_id"},
    {"resource_group", "ACA_RESOURCE_GROUP", "resourceGroup"},
    {"group", "ACA_SANDBOX_GROUP", "sandbox_group"},
    {"region", "ACA_REGION", "location"},
};

static int read_config(cJSON **config, struct error *error)
{
    char *path = path_join(places_home(), ".aca/config.json");
    struct buf bytes = {0};
    char *text = NULL;
    int result = file_read(path, INI_FILE_LIMIT, &bytes, error);
    if (result == 0 && encoding_normalize(buf_text(&bytes), bytes.length, &text, NULL) == 0)
        *config = json_parse(text, strlen(text));
    if (result == 0 && !cJSON_IsObject(*config))
        result = error_set(error, EINVAL, "%s is not a JSON object: mend or remove it", path);
    free(text);
    buf_free(&bytes);
    free(path);
    return result == -ENOENT ? 0 : result;
}

static char *trimmed_copy(const char *text)
{
    char *copy = mem_string(text ? text : "");
    char *trimmed = *text_trim(copy) ? mem_string(text_trim(copy)) : NULL;
    free(copy);
    return trimmed;
}

static char *find_in(const cJSON *config, const struct spelling *spelling)
{
    const cJSON *sections[] = {json_get(config, "sandbox"), config, json_get(config, "defaults")};
    char *value = NULL;
    for (size_t i = 0; i < COUNT_OF(sections) && !value; i++) {
        const char *text = json_text(sections[i], spelling->key);
        value = trimmed_copy(text ? text : json_text(sections[i], spelling->other_key));
    }
    return value;
}

int aca_value(const char *key, char **value, struct error *error)
{
    const struct spelling *spelling = spellings;
    while (!text_equals(spelling->key, key))
        spelling++;
    *value = trimmed_copy(getenv(spelling->variable));
    if (*value)
        return 0;
    cJSON *config = NULL;
    const int result = read_config(&config, error);
    if (result == 0)
        *value = find_in(config, spelling);
    cJSON_Delete(config);
    return result;
}
