#include "local/common/json.h"

#include <utf8proc.h>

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
