#include "core/net/reader.h"

#include "core/base/text.h"

#include <http_parser.h>

enum { SKIP_BODY = 1, MALFORMED = -1, HEADER_LIMIT = 1000 };

struct reader {
    http_parser parser;
    enum reader_kind kind;
    enum reader_stage stage;
    struct head head;
    struct buf target;
    struct buf name;
    struct buf value;
    bool has_value;
    struct buf *body;
};

struct reader *reader_new(enum reader_kind kind)
{
    struct reader *reader = MEM_NEW(struct reader);
    http_parser_init(&reader->parser, kind == READER_REQUEST ? HTTP_REQUEST : HTTP_RESPONSE);
    reader->parser.data = reader;
    reader->kind = kind;
    return reader;
}

void reader_free(struct reader *reader)
{
    if (!reader)
        return;
    head_free(&reader->head);
    buf_free(&reader->target);
    buf_free(&reader->name);
    buf_free(&reader->value);
    free(reader);
}

static int collect(struct reader *reader, struct buf *part, const char *bytes, size_t length)
{
    if (reader->stage != READER_IN_HEAD)
        return 0;
    buf_append(part, bytes, length);
    return reader->kind != READER_REQUEST || head_is_value(bytes, length) ? 0 : MALFORMED;
}

static void end_header(struct reader *reader)
{
    if (reader->name.length > 0)
        head_add(&reader->head, buf_text(&reader->name), text_trim(buf_text(&reader->value)));
    buf_free(&reader->name);
    buf_free(&reader->value);
    reader->has_value = false;
}

static int on_url(http_parser *parser, const char *bytes, size_t length)
{
    struct reader *reader = parser->data;
    return collect(reader, &reader->target, bytes, length);
}

static int on_name(http_parser *parser, const char *bytes, size_t length)
{
    struct reader *reader = parser->data;
    if (reader->has_value)
        end_header(reader);
    if (reader->head.names.count >= HEADER_LIMIT)
        return MALFORMED;
    return collect(reader, &reader->name, bytes, length);
}

static int on_value(http_parser *parser, const char *bytes, size_t length)
{
    struct reader *reader = parser->data;
    reader->has_value = true;
    return collect(reader, &reader->value, bytes, length);
}

static int on_head(http_parser *parser)
{
    struct reader *reader = parser->data;
    struct head *head = &reader->head;
    end_header(reader);
    if (parser->http_major != 1 || parser->http_minor > 1)
        return MALFORMED;
    head->method = http_method_str(parser->method);
    head->target = buf_take(&reader->target);
    head->status = parser->status_code;
    head->minor_version = parser->http_minor;
    head->is_chunked = parser->flags & F_CHUNKED;
    head->has_body =
        head->is_chunked || ((parser->flags & F_CONTENTLENGTH) && parser->content_length > 0);
    head->wants_upgrade = parser->upgrade;
    reader->stage = READER_IN_BODY;
    http_parser_pause(parser, 1);
    const bool is_bodiless = reader->kind == READER_BODILESS_RESPONSE ||
                             head->status == HTTP_STATUS_NO_CONTENT ||
                             head->status == HTTP_STATUS_NOT_MODIFIED;
    return is_bodiless ? SKIP_BODY : 0;
}

static int on_body(http_parser *parser, const char *bytes, size_t length)
{
    const struct reader *reader = parser->data;
    if (!reader->body || length == 0)
        return 0;
    if (reader->head.is_chunked)
        buf_printf(reader->body, "%zx\r\n", length);
    buf_append(reader->body, bytes, length);
    if (reader->head.is_chunked)
        buf_append_text(reader->body, "\r\n");
    return 0;
}

static int on_end(http_parser *parser)
{
    struct reader *reader = parser->data;
    if (reader->body && reader->head.is_chunked)
        buf_append_text(reader->body, "0\r\n\r\n");
    reader->head.keeps_alive = http_should_keep_alive(parser);
    reader->stage = READER_AT_END;
    http_parser_pause(parser, 1);
    return 0;
}

int reader_feed(struct reader *reader, const struct buf *input, size_t *used, struct buf *body,
                struct error *error)
{
    static const http_parser_settings callbacks = {
        .on_url = on_url,
        .on_header_field = on_name,
        .on_header_value = on_value,
        .on_headers_complete = on_head,
        .on_body = on_body,
        .on_message_complete = on_end,
    };
    http_parser *parser = &reader->parser;
    *used = 0;
    if (input->length == 0 || reader->stage == READER_AT_END)
        return 0;
    reader->body = body;
    *used = http_parser_execute(parser, &callbacks, (const char *)input->data, input->length);
    if (HTTP_PARSER_ERRNO(parser) == HPE_PAUSED)
        http_parser_pause(parser, 0);
    if (HTTP_PARSER_ERRNO(parser) == HPE_OK)
        return 0;
    return error_set(error, EPROTO, "this is not HTTP/1: %s",
                     http_errno_description(HTTP_PARSER_ERRNO(parser)));
}

enum reader_stage reader_stage(const struct reader *reader)
{
    return reader->stage;
}

struct head *reader_head(struct reader *reader)
{
    return &reader->head;
}
