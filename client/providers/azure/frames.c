#include "client/providers/azure/frames.h"

#include "client/base/json.h"
#include "core/base/base64.h"
#include "core/base/text.h"

#include <string.h>

static void add_environment(cJSON *start, char *const *variables)
{
    cJSON *environment = cJSON_AddObjectToObject(start, "environment");
    for (; variables && *variables; variables++) {
        char *value = mem_string(*variables);
        char *copy = value;
        const char *name = strsep(&value, "=");
        cJSON_AddStringToObject(environment, name, value ? value : "");
        free(copy);
    }
}

char *frames_start(const struct exec_start *start, const char *user)
{
    cJSON *frame = cJSON_CreateObject();
    cJSON_AddStringToObject(frame, "type", "start");
    cJSON *fields = cJSON_AddObjectToObject(frame, "start");
    cJSON_AddStringToObject(fields, "command", start->argv[0]);
    cJSON *arguments = cJSON_AddArrayToObject(fields, "args");
    for (char *const *each = start->argv + 1; *each; each++)
        cJSON_AddItemToArray(arguments, cJSON_CreateString(*each));
    add_environment(fields, start->environment);
    if (start->directory)
        cJSON_AddStringToObject(fields, "workingDirectory", start->directory);
    if (*user)
        cJSON_AddStringToObject(fields, "user", user);
    cJSON_AddBoolToObject(fields, "tty", start->tty);
    cJSON_AddBoolToObject(fields, "stdin", start->tty);
    cJSON_AddNumberToObject(fields, "height", start->rows ? start->rows : 24);
    cJSON_AddNumberToObject(fields, "width", start->columns ? start->columns : 80);
    char *text = json_print(frame);
    cJSON_Delete(frame);
    return text;
}

char *frames_input(const void *bytes, size_t length)
{
    struct buf frame = {0};
    buf_append_text(&frame, "{\"type\":\"stdin\",\"data\":\"");
    base64_encode(&frame, bytes, length);
    buf_append_text(&frame, "\"}");
    return buf_take(&frame);
}

char *frames_resize(uint16_t rows, uint16_t columns)
{
    return mem_format("{\"type\":\"resize\",\"resize\":{\"height\":%u,\"width\":%u}}", rows,
                      columns);
}

static int read_frame(const cJSON *frame, struct buf *data, struct exec_event *event,
                      struct error *error)
{
    const char *type = json_text(frame, "type");
    const char *text = json_text(frame, json_get(frame, "data") ? "data" : "error");
    if (text_equals(type, "error"))
        return error_set(error, EREMOTEIO, "the service reports: %.200s", text ? text : "an error");
    if (text_equals(type, "exit_code")) {
        const int64_t status = json_integer(frame, "exitCode", -1);
        *event = (struct exec_event){.kind = EXEC_EXIT,
                                     .status = status >= 0 && status < 256 ? (int)status : 255};
        return 0;
    }
    if (type && !text_equals(type, "stdout") && !text_equals(type, "stderr"))
        return -ENOMSG;
    buf_truncate(data, 0);
    if (!type || (text && !base64_decode(data, text, strlen(text))))
        return error_set(error, EPROTO, "the service sent a garbled frame");
    *event = (struct exec_event){.kind = text_equals(type, "stdout") ? EXEC_OUTPUT : EXEC_ERRORS,
                                 .bytes = data->data,
                                 .length = data->length};
    return data->length > 0 ? 0 : -ENOMSG;
}

int frames_parse(struct buf *frame, struct buf *data, struct exec_event *event, struct error *error)
{
    cJSON *parsed = json_parse(buf_text(frame), frame->length);
    const int result = read_frame(parsed, data, event, error);
    cJSON_Delete(parsed);
    return result;
}
