#include "tests/unit/unit.h"

#include "core/base/pack.h"
#include "core/wire/frame.h"
#include "core/wire/greeting.h"
#include "core/wire/pacer.h"
#include "core/wire/wire.h"

#include <string.h>

enum { CLIENT, GUEST, STREAMS = 3, KIB = 1024 };

/* Two ends, and the bytes on their way to each. */
struct pair {
    struct wire *end[2];
    struct buf travelling[2];
    struct buf arrived[2];
    int64_t now;
};

static void attach(struct pair *pair)
{
    for (int side = CLIENT; side <= GUEST; side++) {
        buf_free(&pair->travelling[side]);
        buf_free(&pair->arrived[side]);
        const uint64_t received = wire_received(pair->end[!side]);
        assert_int_equal(wire_attach(pair->end[side], received, pair->now, NULL), 0);
    }
}

static struct pair pair_new(void)
{
    struct pair pair = {.end = {wire_new(WIRE_CLIENT, (struct wire_listener){0}),
                                wire_new(WIRE_GUEST, (struct wire_listener){0})}};
    attach(&pair);
    return pair;
}

static void pair_free(struct pair *pair)
{
    for (int side = CLIENT; side <= GUEST; side++) {
        wire_free(pair->end[side]);
        buf_free(&pair->travelling[side]);
        buf_free(&pair->arrived[side]);
    }
}

static void emit(struct pair *pair, int side)
{
    wire_drain(pair->end[side], &pair->travelling[!side], SIZE_MAX, pair->now);
}

static int deliver(struct pair *pair, int side, size_t most)
{
    const size_t length = SMALLER(most, pair->travelling[side].length);
    buf_append(&pair->arrived[side], pair->travelling[side].data, length);
    buf_consume(&pair->travelling[side], length);
    return wire_feed(pair->end[side], &pair->arrived[side], pair->now, NULL);
}

static void settle(struct pair *pair)
{
    for (bool moved = true; moved;) {
        moved = false;
        for (int side = CLIENT; side <= GUEST; side++) {
            emit(pair, side);
            moved |= pair->travelling[!side].length > 0;
            assert_int_equal(deliver(pair, !side, SIZE_MAX), 0);
        }
    }
}

static void connect_stream(struct pair *pair, enum wire_priority priority,
                           struct wire_stream *ends[2])
{
    ends[CLIENT] = wire_open(pair->end[CLIENT], "service", priority);
    settle(pair);
    ends[GUEST] = wire_accept(pair->end[GUEST]);
    assert_string_equal(wire_stream_service(ends[GUEST]), "service");
}

static void close_both(struct wire_stream *ends[2])
{
    wire_stream_close(ends[CLIENT], 0, "");
    wire_stream_close(ends[GUEST], 0, "");
}

static void post_zeros(struct wire_stream *stream, size_t length)
{
    void *zeros = mem_alloc(length + 1, 1);
    wire_stream_post(stream, zeros, length);
    free(zeros);
}

/* A message that depends only on its number. */
static void make_message(uint64_t number, struct buf *message)
{
    uint64_t seed = number + 1;
    const size_t length = unit_random(&seed, unit_random(&seed, 8) == 0 ? 100 * KIB : 40);
    buf_truncate(message, 0);
    memset(buf_reserve(message, length), (int)number, length);
    buf_commit(message, length);
}

struct flow {
    uint64_t posted;
    uint64_t taken;
};

static bool take_checked(struct wire_stream *stream, struct flow *flow)
{
    struct buf got = {0};
    struct buf expected = {0};
    const bool took = wire_stream_take(stream, &got);
    if (took) {
        make_message(flow->taken++, &expected);
        assert_int_equal(got.length, expected.length);
        assert_true(memcmp(buf_text(&got), buf_text(&expected), got.length) == 0);
    }
    buf_free(&got);
    buf_free(&expected);
    return took;
}

static void disturb(struct pair *pair, int side, uint64_t *seed)
{
    struct buf *bytes = &pair->travelling[side];
    if (bytes->length > 0 && unit_random(seed, 2) == 0) {
        bytes->data[unit_random(seed, bytes->length)] ^= (uint8_t)(1 << unit_random(seed, 8));
        const int result = deliver(pair, side, SIZE_MAX);
        assert_true(result == -EPROTO || (result == 0 && pair->arrived[side].length > 0));
    }
    attach(pair);
}

static void run_random_session(uint64_t seed)
{
    struct pair pair = pair_new();
    struct wire_stream *streams[STREAMS][2];
    struct flow flows[STREAMS][2] = {0};
    struct buf message = {0};
    for (int i = 0; i < STREAMS; i++)
        connect_stream(&pair, (enum wire_priority)i, streams[i]);

    for (int step = 0; step < 3000; step++) {
        const int side = (int)unit_random(&seed, 2);
        const size_t i = unit_random(&seed, STREAMS);
        const uint64_t action = unit_random(&seed, 100);
        pair.now += (int64_t)unit_random(&seed, 10);
        if (action < 25) {
            make_message(flows[i][side].posted++, &message);
            wire_stream_post(streams[i][side], message.data, message.length);
        } else if (action < 45) {
            take_checked(streams[i][!side], &flows[i][side]);
        } else if (action < 65) {
            emit(&pair, side);
        } else if (action < 98) {
            const size_t most = unit_random(&seed, action % 2 ? 12 : 200 * KIB);
            assert_int_equal(deliver(&pair, side, most), 0);
        } else {
            disturb(&pair, side, &seed);
        }
    }
    for (int i = 0; i < STREAMS; i++) {
        for (int side = CLIENT; side <= GUEST; side++) {
            do
                settle(&pair);
            while (take_checked(streams[i][!side], &flows[i][side]));
            assert_int_equal(flows[i][side].taken, flows[i][side].posted);
        }
        close_both(streams[i]);
    }
    buf_free(&message);
    pair_free(&pair);
}

static void each_message_arrives_once_whatever_is_split_cut_or_garbled(void **state)
{
    for (uint64_t seed = 1; seed <= 20; seed++)
        run_random_session(seed);
}

static void a_cut_at_every_byte_loses_and_repeats_nothing(void **state)
{
    for (size_t cut = 0; cut < 120; cut++) {
        struct pair pair = pair_new();
        struct wire_stream *client = wire_open(pair.end[CLIENT], "exec", WIRE_NORMAL);
        wire_stream_post(client, "one", 3);
        wire_stream_post(client, "two", 3);
        wire_stream_close(client, -ENOSPC, "full\033[2J");
        emit(&pair, CLIENT);
        assert_int_equal(deliver(&pair, GUEST, cut), 0);
        attach(&pair);
        settle(&pair);

        struct wire_stream *guest = wire_accept(pair.end[GUEST]);
        struct buf message = {0};
        struct error error;
        assert_true(wire_stream_take(guest, &message));
        assert_string_equal(buf_text(&message), "one");
        assert_true(wire_stream_take(guest, &message));
        assert_string_equal(buf_text(&message), "two");
        assert_false(wire_stream_take(guest, &message));
        assert_int_equal(wire_stream_end(guest, &error), -ENOSPC);
        assert_null(strchr(error.text, '\033'));
        assert_null(wire_accept(pair.end[GUEST]));
        wire_stream_close(guest, 0, "");
        buf_free(&message);
        pair_free(&pair);
    }
}

static void a_key_overtakes_bulk(void **state)
{
    struct pair pair = pair_new();
    struct wire_stream *bulk[2];
    struct wire_stream *keys[2];
    connect_stream(&pair, WIRE_BULK, bulk);
    connect_stream(&pair, WIRE_INTERACTIVE, keys);
    post_zeros(bulk[CLIENT], WIRE_MESSAGE_MAX);
    emit(&pair, CLIENT);
    wire_stream_post(keys[CLIENT], "k", 1);
    emit(&pair, CLIENT);
    assert_true(pair.travelling[GUEST].length < PACER_WINDOW_FIRST + 2 * WIRE_FRAME_MAX);
    assert_int_equal(deliver(&pair, GUEST, SIZE_MAX), 0);
    assert_true(wire_stream_has_message(keys[GUEST]));
    close_both(bulk);
    close_both(keys);
    pair_free(&pair);
}

static void a_reader_that_stops_holds_back_only_its_own_stream(void **state)
{
    struct pair pair = pair_new();
    struct wire_stream *stuck[2];
    struct wire_stream *other[2];
    connect_stream(&pair, WIRE_NORMAL, stuck);
    connect_stream(&pair, WIRE_NORMAL, other);
    for (int i = 0; i < 40; i++)
        post_zeros(stuck[GUEST], 64 * KIB);
    wire_stream_post(other[GUEST], "x", 1);
    settle(&pair);
    assert_false(wire_stream_has_room(stuck[GUEST]));
    assert_true(wire_stream_has_message(other[CLIENT]));

    struct buf message = {0};
    size_t held = 0;
    while (wire_stream_take(stuck[CLIENT], &message))
        held++;
    assert_int_equal(held, 16);
    buf_free(&message);
    close_both(stuck);
    close_both(other);
    pair_free(&pair);
}

enum { SLOTS = 512 };

/* A path of limited speed, and a bulk stream across it. */
struct path {
    struct pair pair;
    struct wire_stream *bulk[2];
    size_t bytes_per_ms;
    int64_t one_way_ms;
    size_t arriving[2][SLOTS];
    size_t flying[2];
    size_t queue_ms; /* the longest wait in the last half of a run */
};

static struct path path_new(size_t bytes_per_ms, int64_t one_way_ms)
{
    struct path path = {.pair = pair_new(), .bytes_per_ms = bytes_per_ms, .one_way_ms = one_way_ms};
    connect_stream(&path.pair, WIRE_BULK, path.bulk);
    attach(&path.pair);
    return path;
}

static void path_free(struct path *path)
{
    close_both(path->bulk);
    pair_free(&path->pair);
}

static void path_carry(struct path *path, int side)
{
    struct pair *pair = &path->pair;
    size_t *arrived = &path->arriving[side][pair->now % SLOTS];
    assert_int_equal(deliver(pair, side, *arrived), 0);
    path->flying[side] -= *arrived;
    *arrived = 0;
    emit(pair, !side);
    const size_t sent =
        SMALLER(path->bytes_per_ms, pair->travelling[side].length - path->flying[side]);
    path->arriving[side][(pair->now + path->one_way_ms) % SLOTS] += sent;
    path->flying[side] += sent;
}

/* Returns the share of the path that was used. */
static size_t path_run(struct path *path, int64_t run_ms, bool sends)
{
    struct buf message = {0};
    size_t taken = 0;
    for (int64_t step = 0; step < run_ms; step++, path->pair.now++) {
        while (sends && wire_stream_has_room(path->bulk[CLIENT]))
            post_zeros(path->bulk[CLIENT], 64 * KIB);
        path_carry(path, CLIENT);
        path_carry(path, GUEST);
        while (wire_stream_take(path->bulk[GUEST], &message))
            taken += message.length;
        const size_t queued = path->pair.travelling[GUEST].length - path->flying[GUEST];
        path->queue_ms =
            step > run_ms / 2 ? LARGER(path->queue_ms, queued / path->bytes_per_ms) : 0;
    }
    buf_free(&message);
    return taken * 100 / (path->bytes_per_ms * (size_t)run_ms);
}

static void bulk_fills_the_path_and_queues_little(void **state)
{
    for (size_t bytes_per_ms = 1250; bytes_per_ms <= 12500; bytes_per_ms *= 10) {
        struct path path = path_new(bytes_per_ms, 20);
        assert_in_range(path_run(&path, 4000, true), 90, 100);
        assert_in_range(path.queue_ms, 0, 60);
        path_free(&path);
    }
}

static void a_burst_fills_a_path_that_has_just_changed(void **state)
{
    for (int64_t former_ms = 5; former_ms <= 80; former_ms *= 16) {
        struct path path = path_new(12500, former_ms);
        path_run(&path, 500, false);
        path.one_way_ms = 20;
        assert_in_range(path_run(&path, 1000, true), 88, 100);
        assert_in_range(path.queue_ms, 0, 60);
        path_free(&path);
    }
}

static void a_long_transfer_recovers_when_its_path_grows(void **state)
{
    struct path path = path_new(5000, 5);
    path.pair.now = 7000;
    attach(&path.pair);
    path_run(&path, 500, true);
    path.one_way_ms = 40;
    path_run(&path, 3500, true);
    assert_in_range(path_run(&path, 1000, true), 90, 102);
    assert_in_range(path.queue_ms, 0, 90);
    path_free(&path);
}

static void a_restart_ends_only_what_the_peer_had_heard_of(void **state)
{
    struct pair pair = pair_new();
    struct wire_stream *old[2];
    connect_stream(&pair, WIRE_NORMAL, old);
    struct wire_stream *waiting = wire_open(pair.end[CLIENT], "later", WIRE_NORMAL);
    wire_free(pair.end[GUEST]);
    pair.end[GUEST] = wire_new(WIRE_GUEST, (struct wire_listener){0});
    wire_restart(pair.end[CLIENT]);
    attach(&pair);
    settle(&pair);
    assert_int_equal(wire_stream_end(old[CLIENT], NULL), -ECONNRESET);
    struct wire_stream *fresh[2] = {waiting, wire_accept(pair.end[GUEST])};
    assert_string_equal(wire_stream_service(fresh[GUEST]), "later");
    close_both(old);
    close_both(fresh);
    pair_free(&pair);
}

static void an_idle_end_is_heard_well_within_the_silence(void **state)
{
    struct pair pair = pair_new();
    for (; pair.now < 60000; pair.now += 100) {
        settle(&pair);
        assert_in_range(pair.now - wire_heard_at(pair.end[CLIENT]), 0, WIRE_SILENCE_MS / 3);
    }
    pair_free(&pair);
}

static void a_link_without_heartbeats_is_silent_and_still_finds_a_dead_pipe(void **state)
{
    struct pair pair = pair_new();
    struct wire_stream *ends[2];
    connect_stream(&pair, WIRE_NORMAL, ends);
    wire_set_heartbeat(pair.end[CLIENT], 0);
    wire_set_heartbeat(pair.end[GUEST], 0);
    wire_stream_post(ends[CLIENT], "answered by nothing", 19);
    for (; pair.now < 60000; pair.now += 100) {
        settle(&pair);
        assert_true(pair.now < wire_silent_at(pair.end[CLIENT]));
    }
    assert_in_range(wire_heard_at(pair.end[CLIENT]), 0, WIRE_HEARTBEAT_MS);
    wire_stream_post(ends[CLIENT], "lost", 4);
    emit(&pair, CLIENT);
    assert_in_range(wire_silent_at(pair.end[CLIENT]), pair.now + 1, pair.now + WIRE_SILENCE_MS);
    close_both(ends);
    pair_free(&pair);
}

/* Feeds the client `count` frames for its stream 1, and returns the first failure. */
static int feed_forged(enum frame_type type, uint64_t first, size_t zeros, size_t count)
{
    struct pair pair = pair_new();
    struct wire_stream *ends[2];
    connect_stream(&pair, WIRE_INTERACTIVE, ends);
    int result = 0;
    for (size_t i = 0; i < count && result == 0; i++) {
        struct buf *out = &pair.travelling[CLIENT];
        const size_t start = frame_begin(out, type);
        pack_number(out, first);
        memset(buf_reserve(out, zeros), 0, zeros);
        buf_commit(out, zeros);
        frame_end(out, start);
        result = deliver(&pair, CLIENT, SIZE_MAX);
    }
    close_both(ends);
    pair_free(&pair);
    return result;
}

static void a_peer_that_breaks_the_rules_is_stopped(void **state)
{
    assert_int_equal(feed_forged(FRAME_LAST_PIECE, 1, WIRE_PIECE_MAX, 16), 0);
    assert_int_equal(feed_forged(FRAME_LAST_PIECE, 1, WIRE_PIECE_MAX, 17), -EBADMSG);
    assert_int_equal(feed_forged(FRAME_LAST_PIECE, 1, 0, 5000), -EBADMSG);
    assert_int_equal(feed_forged(FRAME_PIECE, 1, WIRE_PIECE_MAX, 256), 0);
    assert_int_equal(feed_forged(FRAME_PIECE, 1, WIRE_PIECE_MAX, 257), -EBADMSG);
    assert_int_equal(feed_forged(FRAME_LAST_PIECE, 2, 0, 1), -EBADMSG);
    assert_int_equal(feed_forged(FRAME_OPEN, 2, 2, 1), -EBADMSG);
    assert_int_equal(feed_forged(FRAME_ACK, 1 << 30, 0, 1), -EBADMSG);
    assert_int_equal(feed_forged(FRAME_HELLO, 1, 0, 1), -EBADMSG);

    struct frame frame;
    const uint8_t oversized[FRAME_HEADER_SIZE] = {FRAME_PIECE, 0xff, 0xff};
    assert_int_equal(frame_parse(oversized, sizeof oversized, &frame, NULL), -EPROTO);
}

static void the_hello_is_found_after_noise_however_it_is_split(void **state)
{
    struct buf all = {0};
    struct buf input = {0};
    buf_append(&all, "Welcome!\r\n\0easel lin\0", 21);
    greeting_put_hello(&all);
    for (size_t i = 0; i < all.length; i++) {
        assert_int_equal(greeting_take_hello(&input, NULL), -EAGAIN);
        buf_append_byte(&input, all.data[i]);
    }
    assert_int_equal(greeting_take_hello(&input, NULL), 0);
    assert_int_equal(input.length, 0);

    buf_append(&input, all.data, all.length - FRAME_HEADER_SIZE - 1);
    const size_t start = frame_begin(&input, FRAME_HELLO);
    pack_number(&input, WIRE_VERSION + 1);
    frame_end(&input, start);
    assert_int_equal(greeting_take_hello(&input, NULL), -EPROTONOSUPPORT);

    memset(buf_reserve(&input, 2 * WIRE_NOISE_MAX), 'y', 2 * WIRE_NOISE_MAX);
    buf_commit(&input, 2 * WIRE_NOISE_MAX);
    assert_int_equal(greeting_take_hello(&input, NULL), -EPROTO);
    buf_free(&input);
    buf_free(&all);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_message_arrives_once_whatever_is_split_cut_or_garbled),
        cmocka_unit_test(a_cut_at_every_byte_loses_and_repeats_nothing),
        cmocka_unit_test(a_key_overtakes_bulk),
        cmocka_unit_test(a_reader_that_stops_holds_back_only_its_own_stream),
        cmocka_unit_test(bulk_fills_the_path_and_queues_little),
        cmocka_unit_test(a_burst_fills_a_path_that_has_just_changed),
        cmocka_unit_test(a_long_transfer_recovers_when_its_path_grows),
        cmocka_unit_test(a_restart_ends_only_what_the_peer_had_heard_of),
        cmocka_unit_test(an_idle_end_is_heard_well_within_the_silence),
        cmocka_unit_test(a_link_without_heartbeats_is_silent_and_still_finds_a_dead_pipe),
        cmocka_unit_test(a_peer_that_breaks_the_rules_is_stopped),
        cmocka_unit_test(the_hello_is_found_after_noise_however_it_is_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
