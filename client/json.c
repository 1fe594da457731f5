#include "client/json.h"

#include "core/base/file.h"
#include "core/base/units.h"

#include <string.h>

enum { STORED_LIMIT = 16 * 1024 * 1024 };

static size_t count_values(const char *text, size_t length)
{
    size_t count = 1;
    bool in_string = false;
    for (size_t at = 0; at < length; at++) {
        if (text[at] == '"')
            in_string = !in_string;
        else if (in_string)
            at += text[at] == '\\';
        else
            count += text[at] == ',' || text[at] == '[' || text[at] == '{';
    }
    return count;
}

cJSON *json_parse(const char *text, size_t length)
{
    if (length == 0 || (length > JSON_VALUE_LIMIT && count_values(text, length) > JSON_VALUE_LIMIT))
        return NULL;
    /* cJSON 1.7.15 can read one byte past a text that ends inside an object. */
    char *ended = mem_copy(text, length);
    cJSON *value = cJSON_ParseWithLengthOpts(ended, length + 1, NULL, true);
    free(ended);
    return value;
}

char *json_print(const cJSON *value)
{
    return mem_require(cJSON_PrintUnformatted(value));
}

cJSON *json_get(const cJSON *object, const char *key)
{
    cJSON *member = cJSON_IsObject(object) ? cJSON_GetObjectItem(object, key) : NULL;
    return cJSON_IsNull(member) ? NULL : member;
}

const char *json_text(const cJSON *object, const char *key)
{
    return cJSON_GetStringValue(json_get(object, key));
}

int64_t json_integer(const cJSON *object, const char *key, int64_t fallback)
{
    const int64_t most = INT64_C(1) << 53;
    const cJSON *member = json_get(object, key);
    if (cJSON_IsString(member))
        units_parse_count(member->valuestring, -most, most, &fallback, NULL);
    else if (cJSON_IsNumber(member) && member->valuedouble >= (double)-most &&
             member->valuedouble <= (double)most)
        return (int64_t)member->valuedouble;
    return fallback;
}

bool json_is_true(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

void json_set(cJSON *object, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObject(object, key);
    if (value)
        cJSON_AddItemToObject(object, key, value);
}

cJSON *json_append_object(cJSON *object, const char *key)
{
    cJSON *array = json_get(object, key);
    cJSON *item = mem_require(cJSON_CreateObject());
    cJSON_AddItemToArray(array ? array : cJSON_AddArrayToObject(object, key), item);
    return item;
}

int json_load(const char *path, int64_t version, cJSON **object, struct error *error)
{
    struct buf text = {0};
    int result = file_read(path, STORED_LIMIT, &text, error);
    *object = result == 0 ? json_parse(buf_text(&text), text.length) : NULL;
    const int64_t found = json_integer(*object, "version", 0);
    if (result == 0 && found < 1)
        result = error_set(error, EBADMSG, "%s is damaged: restore or remove it", path);
    else if (result == 0 && found > version)
        result = error_set(error, EPROTONOSUPPORT, "%s is from a newer easel: upgrade", path);
    if (result < 0) {
        cJSON_Delete(*object);
        *object = NULL;
    }
    buf_free(&text);
    return result;
}

int json_store(const char *path, int64_t version, cJSON *object, struct error *error)
{
    json_set(object, "version", cJSON_CreateNumber((double)version));
    char *text = json_print(object);
    const int result = file_replace(path, text, strlen(text), error);
    free(text);
    return result;
}
