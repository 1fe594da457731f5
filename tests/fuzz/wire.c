/*
 * The link's frames. The input is tried as it is, and as a list of frames (type, length, payload)
 * that get sound checksums, since a fuzzer cannot guess those.
 */
#include "tests/fuzz/fuzz.h"

#include "core/wire/frame.h"
#include "core/wire/greeting.h"
#include "core/wire/wire.h"

enum { STREAMS = 3 };

static void reframe(const uint8_t *data, size_t size, struct buf *out)
{
    for (size_t at = 0; at + 2 <= size;) {
        const size_t length = SMALLER(data[at + 1], size - at - 2);
        const size_t start = frame_begin(out, (enum frame_type)data[at]);
        buf_append(out, data + at + 2, length);
        frame_end(out, start);
        at += 2 + length;
    }
}

static void use_up(struct wire_stream *stream)
{
    struct buf message = {0};
    struct error error;
    while (wire_stream_take(stream, &message))
        wire_stream_post(stream, message.data, message.length);
    wire_stream_end(stream, &error);
    wire_stream_close(stream, 0, "");
    buf_free(&message);
}

static void feed(enum wire_role role, const uint8_t *data, size_t size)
{
    struct buf input = {0};
    struct buf output = {0};
    struct error error;
    struct opening opening;
    struct welcome welcome = {0};
    buf_append(&input, data, size);
    greeting_take_hello(&input, &error);
    greeting_take_opening(&input, &opening, &error);
    greeting_take_welcome(&input, &welcome, &error);

    struct wire *wire = wire_new(role, (struct wire_listener){0});
    struct wire_stream *streams[STREAMS] = {0};
    wire_attach(wire, 0, 0, &error);
    for (int i = 0; i < STREAMS && role == WIRE_CLIENT; i++) {
        streams[i] = wire_open(wire, "service", (enum wire_priority)i);
        wire_stream_post(streams[i], data, size % 100);
    }
    wire_drain(wire, &output, SIZE_MAX, 0);
    wire_feed(wire, &input, 1, &error);
    wire_attach(wire, welcome.received, 2, &error);
    for (int i = 0; i < STREAMS; i++) {
        struct wire_stream *stream = streams[i] ? streams[i] : wire_accept(wire);
        if (stream)
            use_up(stream);
    }
    wire_drain(wire, &output, SIZE_MAX, 3);
    wire_free(wire);
    buf_free(&input);
    buf_free(&output);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf framed = {0};
    reframe(data, size, &framed);
    feed(WIRE_CLIENT, data, size);
    feed(WIRE_CLIENT, framed.data, framed.length);
    feed(WIRE_GUEST, framed.data, framed.length);
    buf_free(&framed);
    return 0;
}
