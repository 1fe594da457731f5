#include "local/egress/secrets.h"

#include "core/base/file.h"
#include "core/base/text.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { SECRET_VERSION = 1, SHORTEST_ID = 3, LONGEST_ID = 64, VALUE_LIMIT = 128 * 1024 };

#define MARK "{value}"

static int path_of(const char *folder, const char *id, char **path, struct error *error)
{
    if (strlen(id) < SHORTEST_ID || !text_is_word(id, "-", LONGEST_ID))
        return error_set(error, EINVAL, "a secret's name is 3 to 64 letters, digits or '-'");
    *path = mem_format("%s/%s", folder, id);
    for (char *at = *path + strlen(folder); *at; at++)
        *at = (char)tolower(*at);
    return 0;
}

static int load(const char *folder, const char *id, cJSON **secret, struct error *error)
{
    char *path = NULL;
    int result = path_of(folder, id, &path, error);
    if (result == 0)
        result = json_read_file(path, SECRET_VERSION, secret, error);
    free(path);
    if (result == -ENOENT)
        return error_set(error, ENXIO, "there is no secret '%s': 'easel secret set %s' stores one",
                         id, id);
    return result;
}

static int check_values(const cJSON *values, struct error *error)
{
    if (!cJSON_IsObject(values) || !values->child)
        return error_set(error, EINVAL, "a secret needs an object of values");
    for (const cJSON *value = values->child; value; value = value->next)
        if (!cJSON_IsString(value) || strlen(value->valuestring) > VALUE_LIMIT ||
            !head_is_value(value->valuestring, strlen(value->valuestring)))
            return error_set(error, EINVAL, "a secret's value is one line of at most 128 KiB");
    return 0;
}

int secrets_put(const char *folder, const char *id, const cJSON *values, struct error *error)
{
    cJSON *secret = NULL;
    if (load(folder, id, &secret, error) == -EPROTO)
        return -EPROTO;
    cJSON_Delete(secret);
    secret = mem_require(cJSON_CreateObject());
    cJSON_AddNumberToObject(secret, "version", SECRET_VERSION);
    cJSON_AddStringToObject(secret, "id", id);
    json_set_copy(secret, "values", values);
    char *path = NULL;
    int result = path_of(folder, id, &path, error);
    if (result == 0)
        result = check_values(values, error);
    if (result == 0)
        result = file_make_directories(folder, error);
    if (result == 0)
        result = json_write_file(path, secret, error);
    free(path);
    cJSON_Delete(secret);
    return result;
}

int secrets_delete(const char *folder, const char *id, struct error *error)
{
    char *path = NULL;
    int result = path_of(folder, id, &path, error);
    if (result == 0 && unlink(path) < 0)
        result = errno == ENOENT ? error_set(error, ENXIO, "there is no secret '%s'", id)
                                 : error_errno(error, "cannot remove %s", path);
    free(path);
    return result;
}

cJSON *secrets_list(const char *folder)
{
    cJSON *list = mem_require(cJSON_CreateArray());
    struct strings names = {0};
    file_list(folder, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        if (!text_is_word(names.items[i], "-", LONGEST_ID))
            continue;
        cJSON *secret = NULL;
        load(folder, names.items[i], &secret, NULL);
        const char *id = json_text(secret, "id");
        cJSON *item = cJSON_CreateObject();
        cJSON_AddStringToObject(item, "id", id ? id : names.items[i]);
        cJSON_AddItemToArray(list, item);
        cJSON_Delete(secret);
    }
    strings_free(&names);
    return list;
}

static int append_secret(const char *folder, const cJSON *reference, struct buf *out,
                         struct error *error)
{
    const char *id = json_text(reference, "secretId");
    cJSON *secret = NULL;
    int result = load(folder, id, &secret, error);
    const char *value = json_text(json_member(secret, "values"), json_text(reference, "secretKey"));
    if (result == 0 && !value)
        result = error_set(error, ENXIO, "the secret '%s' lacks a part: set it again", id);
    if (result == 0 && value) {
        const char *format = json_text(reference, "format") ? json_text(reference, "format") : MARK;
        for (const char *mark; (mark = strstr(format, MARK)); format = mark + strlen(MARK))
            buf_printf(out, "%.*s%s", (int)(mark - format), format, value);
        buf_append_text(out, format);
    }
    cJSON_Delete(secret);
    return result;
}

static int apply(const char *folder, const cJSON *operation, struct head *request,
                 struct error *error)
{
    const char *name = json_text(operation, "name");
    const char *verb = json_text(operation, "operation");
    if (strcasecmp(verb, "Insert") == 0 && head_get(request, name))
        return 0;
    head_remove(request, name);
    if (strcasecmp(verb, "Remove") == 0)
        return 0;
    struct buf value = {0};
    int result = 0;
    if (json_text(operation, "value"))
        buf_append_text(&value, json_text(operation, "value"));
    else
        result = append_secret(folder, json_member(json_member(operation, "valueRef"), "secretRef"),
                               &value, error);
    if (result == 0 && !head_is_value(buf_text(&value), value.length))
        result = error_set(error, EINVAL, "the value for %s is not one line", name);
    if (result == 0)
        head_add(request, name, buf_text(&value));
    buf_free(&value);
    return result;
}

int secrets_inject(const char *folder, const cJSON *operations, struct head *request,
                   struct error *error)
{
    int result = 0;
    for (const cJSON *item = json_first(operations); item && result == 0; item = item->next)
        result = apply(folder, item, request, error);
    return result;
}
