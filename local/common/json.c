#include "local/common/json.h"

#include "core/base/file.h"

#include <stdio.h>
#include <string.h>
#include <time.h>
#include <utf8proc.h>

enum { FILE_LIMIT = 128 * 1024 * 1024 };

cJSON *json_member(const cJSON *object, const char *name)
{
    cJSON *member = cJSON_GetObjectItemCaseSensitive(object, name);
    return cJSON_IsNull(member) ? NULL : member;
}

const char *json_text(const cJSON *object, const char *name)
{
    return cJSON_GetStringValue(json_member(object, name));
}

bool json_flag(const cJSON *object, const char *name)
{
    return cJSON_IsTrue(json_member(object, name));
}

int json_integer(const cJSON *object, const char *name, int fallback)
{
    const cJSON *member = json_member(object, name);
    return member && cJSON_IsNumber(member) ? member->valueint : fallback;
}

const cJSON *json_first(const cJSON *list)
{
    return list ? list->child : NULL;
}

void json_set_copy(cJSON *object, const char *name, const cJSON *value)
{
    cJSON *copy = cJSON_Duplicate(value, true);
    cJSON_DeleteItemFromObjectCaseSensitive(object, name);
    if (copy)
        cJSON_AddItemToObject(object, name, copy);
}

/* By hand, because cJSON's strings end at the first NUL. */
void json_add_lossy_text(cJSON *object, const char *name, const struct buf *bytes)
{
    struct buf text = {0};
    buf_append_byte(&text, '"');
    for (size_t at = 0; at < bytes->length;) {
        utf8proc_int32_t code = 0;
        utf8proc_ssize_t length =
            utf8proc_iterate(bytes->data + at, (utf8proc_ssize_t)(bytes->length - at), &code);
        if (length < 0)
            buf_append_text(&text, "\\ufffd");
        else if (code == '\n')
            buf_append_text(&text, "\\n");
        else if (code < ' ' || code == '"' || code == '\\')
            buf_printf(&text, "\\u%04x", (unsigned)code);
        else
            buf_append(&text, bytes->data + at, (size_t)length);
        at += (size_t)LARGER(length, 1);
    }
    buf_append_byte(&text, '"');
    cJSON_AddRawToObject(object, name, buf_text(&text));
    buf_free(&text);
}

void json_add_time(cJSON *object, const char *name, int64_t wall_ms)
{
    const time_t seconds = wall_ms / 1000;
    struct tm parts;
    char text[64];
    const size_t length = strftime(text, sizeof text, "%FT%T", gmtime_r(&seconds, &parts));
    snprintf(text + length, sizeof text - length, ".%03d+00:00", (int)(wall_ms % 1000));
    cJSON_AddStringToObject(object, name, text);
}

int json_read_file(const char *path, int newest, cJSON **document, struct error *error)
{
    struct buf text = {0};
    int result = file_read(path, FILE_LIMIT, &text, error);
    cJSON *parsed = result == 0 ? cJSON_Parse(buf_text(&text)) : NULL;
    const int version = json_integer(parsed, "version", 0);
    if (version > newest)
        result =
            error_set(error, EPROTO, "%s was written by a newer easel: upgrade this one", path);
    else if (result == 0 && version < 1)
        result = error_set(error, EINVAL, "%s is damaged", path);
    if (result == 0)
        *document = parsed;
    else
        cJSON_Delete(parsed);
    buf_free(&text);
    return result;
}

int json_write_file(const char *path, const cJSON *document, struct error *error)
{
    char *text = mem_require(cJSON_Print(document));
    const int result = file_replace(path, text, strlen(text), error);
    free(text);
    return result;
}
