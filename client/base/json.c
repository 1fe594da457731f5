#include "client/base/json.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/base/units.h"

#include <ctype.h>
#include <string.h>
#include <time.h>

#define REPLACEMENT "\ufffd"

enum { STORED_LIMIT = 16 * 1024 * 1024 };
enum {
    HIGH_SURROGATE = 0xd800,
    LOW_SURROGATE = 0xdc00,
    SURROGATES_END = 0xe000,
    ESCAPE_LENGTH = 6
};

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

/* The half of a surrogate pair that is escaped at `text`, or 0. */
static uint32_t surrogate_at(const char *text)
{
    char digits[5] = "";
    if (text[0] != '\\' || text[1] != 'u' || strnlen(text + 2, 4) < 4)
        return 0;
    const unsigned long code = strtoul(memcpy(digits, text + 2, 4), NULL, 16);
    return code >= HIGH_SURROGATE && code < SURROGATES_END ? (uint32_t)code : 0;
}

/*
 * cJSON refuses a whole text for half a surrogate pair, which is how a server may write a byte of
 * a name that is not UTF-8. That byte is put back, and any other half becomes U+FFFD. Returns the
 * new length.
 */
static size_t mend_surrogates(char *text, size_t length)
{
    char *out = text;
    for (const char *at = text; at < text + length;) {
        const uint32_t half = surrogate_at(at);
        size_t taken = half ? ESCAPE_LENGTH : 1 + (at[0] == '\\' && at[1]);
        if (half && half < LOW_SURROGATE && surrogate_at(at + taken) >= LOW_SURROGATE)
            taken += ESCAPE_LENGTH;
        if (taken != ESCAPE_LENGTH)
            for (size_t i = 0; i < taken; i++)
                *out++ = at[i];
        else if (half >= LOW_SURROGATE + 0x80 && half <= LOW_SURROGATE + 0xff)
            *out++ = (char)(half - LOW_SURROGATE);
        else
            out = mempcpy(out, REPLACEMENT, strlen(REPLACEMENT));
        at += taken;
    }
    *out = '\0';
    return (size_t)(out - text);
}

cJSON *json_parse(const char *text, size_t length)
{
    if (length == 0 || (length > JSON_VALUE_LIMIT && count_values(text, length) > JSON_VALUE_LIMIT))
        return NULL;
    /* cJSON 1.7.15 can read one byte past a text that ends inside an object. */
    char *ended = mem_copy(text, length);
    cJSON *value = cJSON_ParseWithLengthOpts(ended, length + 1, NULL, true);
    if (!value)
        value = cJSON_ParseWithLengthOpts(ended, mend_surrogates(ended, length) + 1, NULL, true);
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

int64_t json_time(const cJSON *object, const char *key)
{
    const char *text = json_text(object, key);
    struct tm parts = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;
    if (!rest)
        return 0;
    int64_t milliseconds = 0;
    if (*rest == '.') {
        for (int64_t unit = 100; isdigit((uint8_t) * ++rest); unit /= 10)
            milliseconds += (*rest - '0') * unit;
    }
    struct tm zone = {0};
    strptime(rest, "%z", &zone);
    return (timegm(&parts) - zone.tm_gmtoff) * 1000 + milliseconds;
}

bool json_is_true(const cJSON *object, const char *key)
{
    return cJSON_IsTrue(json_get(object, key));
}

bool json_says(const cJSON *object, const char *key, const char *word)
{
    return text_equals_any_case(json_text(object, key), word);
}

cJSON *json_take(cJSON *object, const char *key)
{
    cJSON *member = json_get(object, key);
    return member ? cJSON_DetachItemViaPointer(object, member) : NULL;
}

bool json_mentions(const cJSON *value, const char *text)
{
    char *printed = value ? json_print(value) : NULL;
    const bool found = printed && strcasestr(printed, text);
    free(printed);
    return found;
}

void json_set(cJSON *object, const char *key, cJSON *value)
{
    cJSON_DeleteItemFromObject(object, key);
    if (value)
        cJSON_AddItemToObject(object, key, value);
}

void json_add_text(cJSON *object, const char *key, const char *text)
{
    cJSON_AddItemToObject(object, key, text ? cJSON_CreateString(text) : cJSON_CreateNull());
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
