#include "tests/unit/unit.h"

#include "core/net/framing.h"

#include <errno.h>

#define BYTES(text) text, sizeof(text) - 1

static void messages_arrive_whole_however_the_bytes_are_cut(void **state)
{
    static const size_t sizes[] = {0, 1, 125, 126, 4095, 4096, 65535, 65536, 70000};
    uint64_t seed = 1;
    for (size_t round = 0; round < 8 * COUNT_OF(sizes); round++) {
        struct framing *sender = framing_new(round % 2), *receiver = framing_new(!(round % 2));
        struct buf sent = {0}, wire = {0}, input = {0}, got = {0};
        while (sent.length < sizes[round % COUNT_OF(sizes)])
            buf_append_byte(&sent, (uint8_t)unit_random(&seed, 256));
        for (int i = 0; i < 3; i++)
            framing_write(sender, FRAMING_BINARY, &sent, &wire);
        int count = 0, kind = 0;
        while (wire.length > 0) {
            const size_t wanted = 1 + unit_random(&seed, round % 4 ? 9000 : 9);
            const size_t piece = SMALLER(wanted, wire.length);
            buf_append(&input, wire.data, piece);
            buf_consume(&wire, piece);
            for (; (kind = framing_read(receiver, &input, 70000, &got)) == FRAMING_BINARY;
                 count++) {
                assert_int_equal(got.length, sent.length);
                assert_memory_equal(buf_text(&got), buf_text(&sent), sent.length);
            }
            assert_int_equal(kind, -EAGAIN);
        }
        assert_int_equal(count, 3);
        buf_free(&sent), buf_free(&wire), buf_free(&input), buf_free(&got);
        framing_free(sender);
        framing_free(receiver);
    }
}

static void a_ping_may_come_between_fragments(void **state)
{
    struct framing *framing = framing_new(true);
    struct buf input = {0}, got = {0};
    buf_append(&input, BYTES("\1\2hi\211\1p\0\0\200\3 yo"));
    assert_int_equal(framing_read(framing, &input, 5, &got), FRAMING_PING);
    assert_string_equal(buf_text(&got), "p");
    assert_int_equal(framing_read(framing, &input, 5, &got), FRAMING_TEXT);
    assert_string_equal(buf_text(&got), "hi yo");
    buf_free(&input), buf_free(&got);
    framing_free(framing);
}

static void what_the_protocol_forbids_is_refused(void **state)
{
    static const struct {
        const char *bytes;
        size_t length;
        int result;
    } cases[] = {
        {BYTES("\200\0"), -EPROTO},        {BYTES("\1\0\201\0"), -EPROTO},
        {BYTES("\301\0"), -EPROTO},        {BYTES("\203\0"), -EPROTO},
        {BYTES("\213\0"), -EPROTO},        {BYTES("\11\0"), -EPROTO},
        {BYTES("\211\176\1\0x"), -EPROTO}, {BYTES("\201\200mask"), -EPROTO},
        {BYTES("\201\6x"), -EMSGSIZE},     {BYTES("\1\3xyz\0\3x"), -EMSGSIZE},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct framing *framing = framing_new(true);
        struct buf input = {0}, got = {0};
        buf_append(&input, cases[i].bytes, cases[i].length);
        assert_int_equal(framing_read(framing, &input, 5, &got), cases[i].result);
        buf_free(&input);
        framing_free(framing);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(messages_arrive_whole_however_the_bytes_are_cut),
        cmocka_unit_test(a_ping_may_come_between_fragments),
        cmocka_unit_test(what_the_protocol_forbids_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
