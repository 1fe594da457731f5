#include "client/providers/e2b/events.h"

#include "core/base/base64.h"

#include <arpa/inet.h>
#include <string.h>

enum { HEAD_SIZE = 5, FLAG_MESSAGE = 0, FLAG_END = 2 };

void events_pack(struct buf *out, const char *json)
{
    const uint32_t length = htonl((uint32_t)strlen(json));
    buf_append_byte(out, FLAG_MESSAGE);
    buf_append(out, &length, sizeof(length));
    buf_append_text(out, json);
}

/* A field that is zero or false is left out. */
static int read_event(const cJSON *message, struct event *event, struct buf *data,
                      struct error *error)
{
    const cJSON *fields = json_get(message, "event");
    const cJSON *output = json_get(fields, "data");
    const char *text = json_text(output, json_get(output, "stdout") ? "stdout" : "stderr");
    if (json_get(fields, "start"))
        *event = (struct event){EVENT_START, json_integer(json_get(fields, "start"), "pid", 0)};
    else if (json_get(fields, "end"))
        *event = (struct event){EVENT_END, json_integer(json_get(fields, "end"), "exitCode", 0)};
    else if (text)
        event->kind = json_get(output, "stdout") ? EVENT_OUTPUT : EVENT_ERRORS;
    if (!cJSON_IsObject(message) || (text && !base64_decode(data, text, strlen(text))))
        return error_set(error, EPROTO, "envd sent a garbled message");
    return 0;
}

static int read_end(const cJSON *message, struct error *error)
{
    const char *text = json_text(json_get(message, "error"), "message");
    if (json_get(message, "error"))
        return error_set(error, EREMOTEIO, "envd reports: %.200s", text ? text : "an error");
    return error_set(error, ENODATA, "envd ended the stream");
}

int events_take(struct buf *input, struct event *event, struct buf *data, struct error *error)
{
    *event = (struct event){EVENT_OTHER, 0};
    if (input->length < HEAD_SIZE)
        return -EAGAIN;
    const uint8_t flag = input->data[0];
    uint32_t length = 0;
    memcpy(&length, input->data + 1, sizeof(length));
    length = ntohl(length);
    if ((flag != FLAG_MESSAGE && flag != FLAG_END) || length > EVENTS_MESSAGE_LIMIT)
        return error_set(error, EPROTO, "envd sent a garbled message, or one of over %d MiB",
                         EVENTS_MESSAGE_LIMIT >> 20);
    if (input->length < HEAD_SIZE + length)
        return -EAGAIN;
    cJSON *message = json_parse((const char *)input->data + HEAD_SIZE, length);
    buf_consume(input, HEAD_SIZE + length);
    const int result =
        flag == FLAG_END ? read_end(message, error) : read_event(message, event, data, error);
    cJSON_Delete(message);
    return result;
}
