/* What the egress proxy reads. A request that it passes on must read the same a second time. */
#include "tests/fuzz/fuzz.h"

#include "core/base/text.h"
#include "core/net/reader.h"
#include "local/egress/address.h"
#include "local/egress/head_route.h"

#include <assert.h>
#include <string.h>

static bool read_whole(struct reader *reader, struct buf *input, struct buf *body)
{
    while (reader_stage(reader) != READER_AT_END) {
        size_t used = 0;
        if (input->length == 0 || reader_feed(reader, input, &used, body, NULL) < 0)
            return false;
        buf_consume(input, used);
    }
    return true;
}

static void read_again(const struct head *head, struct buf *body, const struct destination *first)
{
    struct buf sent = {0};
    head_write(head, "", &sent);
    buf_append(&sent, buf_text(body), body->length);
    struct reader *reader = reader_new(READER_REQUEST);
    struct destination second;
    assert(read_whole(reader, &sent, NULL) && sent.length == 0);
    assert(reader_head(reader)->names.count == head->names.count);
    assert(head_route(reader_head(reader), NULL, &second, NULL) == 0);
    assert(text_equals(first->host, second.host));
    reader_free(reader);
    buf_free(&sent);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (enum reader_kind kind = READER_REQUEST; kind <= READER_BODILESS_RESPONSE; kind++) {
        struct buf input = {0};
        struct buf body = {0};
        buf_append(&input, data, size);
        struct reader *reader = reader_new(kind);
        struct head *head = reader_head(reader);
        struct destination destination;
        const bool is_request = read_whole(reader, &input, &body) && kind == READER_REQUEST;
        if (is_request && text_equals(head->method, "CONNECT")) {
            if (destination_parse(head->target, strlen(head->target), true, &destination))
                address_permits_name(destination.host, false);
        } else if (is_request && head_route(head, NULL, &destination, NULL) == 0) {
            read_again(head, &body, &destination);
        }
        reader_free(reader);
        buf_free(&body);
        buf_free(&input);
    }
    return 0;
}
