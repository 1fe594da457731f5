#include "tests/unit/unit.h"

#include "core/base/base64.h"
#include "core/base/list.h"
#include "core/base/map.h"
#include "core/base/pack.h"

#include <string.h>

static void buf_is_a_queue(void **state)
{
    struct buf buf = {0};
    uint64_t seed = 1;
    uint8_t next_in = 0;
    uint8_t next_out = 0;
    for (int round = 0; round < 2000; round++) {
        for (uint64_t n = unit_random(&seed, 300); n > 0; n--)
            buf_append_byte(&buf, next_in++);
        const size_t taken = unit_random(&seed, buf.length + 1);
        for (size_t i = 0; i < taken; i++)
            assert_int_equal(buf.data[i], next_out++);
        buf_consume(&buf, taken);
    }
    assert_true(buf.capacity + buf.consumed < 16384);
    buf_free(&buf);
}

static void map_agrees_with_an_array(void **state)
{
    struct map *map = map_new();
    char *expected[500] = {0};
    char values[4] = "";
    uint64_t seed = 2;
    for (int round = 0; round < 20000; round++) {
        const uint64_t key = unit_random(&seed, COUNT_OF(expected));
        char *value = unit_random(&seed, 3) ? &values[unit_random(&seed, 4)] : NULL;
        assert_ptr_equal(value ? map_put(map, &key, sizeof(key), value)
                               : map_remove(map, &key, sizeof(key)),
                         expected[key]);
        expected[key] = value;
    }
    struct map_cursor cursor = {0};
    for (const char *value; (value = map_next(map, &cursor));) {
        uint64_t key = 0;
        memcpy(&key, cursor.key, sizeof(key));
        assert_ptr_equal(value, expected[key]);
        map_remove(map, &key, sizeof(key));
    }
    assert_int_equal(map_count(map), 0);
    map_free(map, NULL);
}

struct item {
    int number;
    struct list_link link;
};

static void list_survives_removal_during_a_walk(void **state)
{
    struct item items[5] = {0};
    struct list list = {0};
    for (int i = 0; i < 5; i++) {
        items[i].number = i;
        list_insert(&list, list.first, &items[i].link);
    }
    LIST_EACH (item, &list, struct item, link) {
        if (item->number % 2 == 0)
            list_remove(&list, &item->link);
    }
    assert_false(list_holds(&list, &items[4].link));
    assert_ptr_equal(list_shift(&list), &items[3].link);
    assert_ptr_equal(list_shift(&list), &items[1].link);
    assert_null(list_shift(&list));
}

static void base64_round_trips_and_refuses_noise(void **state)
{
    const char bytes[] = "\xfb\xff\xfe-any carnal";
    struct buf text = {0};
    struct buf back = {0};
    for (size_t length = 1; length < sizeof(bytes); length++) {
        buf_free(&text);
        buf_free(&back);
        base64_encode(&text, bytes, length);
        assert_true(base64_decode(&back, buf_text(&text), text.length));
        assert_int_equal(back.length, length);
        assert_memory_equal(back.data, bytes, length);
    }
    assert_string_equal(buf_text(&text), "+//+LWFueSBjYXJuYWw=");
    assert_false(base64_decode(&back, "QQ=Q", 4));
    assert_false(base64_decode(&back, "Q", 1));
    assert_false(base64_decode(&back, "QQ*Q", 4));
    buf_free(&text);
    buf_free(&back);
}

static void a_message_reads_back_and_every_cut_of_it_fails(void **state)
{
    struct buf message = {0};
    pack_number(&message, UINT64_MAX);
    pack_signed(&message, INT64_MIN);
    pack_text(&message, "name");
    for (size_t length = 0; length <= message.length; length++) {
        struct unpack in = unpack_start(message.data, length);
        const uint64_t number = unpack_number(&in);
        const int64_t negative = unpack_signed(&in);
        char *text = unpack_text(&in, 4);
        assert_int_equal(unpack_done(&in), length == message.length);
        if (unpack_done(&in))
            assert_true(number == UINT64_MAX && negative == INT64_MIN && !strcmp(text, "name"));
        free(text);
    }
    buf_free(&message);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buf_is_a_queue),
        cmocka_unit_test(map_agrees_with_an_array),
        cmocka_unit_test(list_survives_removal_during_a_walk),
        cmocka_unit_test(base64_round_trips_and_refuses_noise),
        cmocka_unit_test(a_message_reads_back_and_every_cut_of_it_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
