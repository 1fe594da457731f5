#include "tests/unit/unit.h"

#include "core/base/file.h"
#include "core/files/digest.h"
#include "fs/store/cache.h"
#include "fs/store/delta.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static void the_checksum_is_that_of_cksum(void **state)
{
    assert_int_equal(digest_expectation("", 0).cksum, 4294967295U);
    assert_int_equal(digest_expectation("123456789", 9).cksum, 930766865U);
    const uint32_t start = digest_cksum_add(0, "1234", 4);
    assert_int_equal(digest_cksum_finish(digest_cksum_add(start, "56789", 5), 9), 930766865U);
}

static void append_noise(struct buf *out, uint64_t *seed, size_t length)
{
    while (length-- > 0)
        buf_append_byte(out, (uint8_t)unit_random(seed, 256));
}

static int file_of(const struct buf *content)
{
    const int fd = memfd_create("content", MFD_CLOEXEC);
    assert_int_equal(file_write_all(fd, content->data, content->length, NULL), 0);
    return fd;
}

/* Returns how many bytes the delta sends, having checked that it makes the body. */
static size_t check_delta(const struct buf *source, const struct buf *body)
{
    size_t count = 0, literal = 0;
    const int source_fd = file_of(source), body_fd = file_of(body);
    char *body_path = mem_format("/proc/self/fd/%d", body_fd);
    struct file_piece *pieces = delta_between(source_fd, body_path, &count);
    free(body_path);
    close(source_fd);
    close(body_fd);
    if (!pieces)
        return body->length;
    struct buf made = {0};
    for (size_t i = 0; i < count; i++) {
        buf_append(&made, (pieces[i].from_source ? source : body)->data + pieces[i].offset,
                   pieces[i].size);
        literal += pieces[i].from_source ? 0 : pieces[i].size;
    }
    assert_int_equal(made.length, body->length);
    assert_memory_equal(made.data, body->data, body->length);
    buf_free(&made);
    free(pieces);
    return literal;
}

static void a_delta_makes_the_body_and_sends_little_more_than_the_edits(void **state)
{
    enum { SIZE = 200000 };
    uint64_t seed = 3;
    struct buf source = {0}, body = {0};
    append_noise(&source, &seed, SIZE);
    for (int round = 0; round < 40; round++) {
        buf_truncate(&body, 0);
        size_t inserted = 0;
        for (int stretch = 0; stretch < 4; stretch++) {
            const size_t noise = unit_random(&seed, 3) * unit_random(&seed, 500);
            const size_t length = 10000 + unit_random(&seed, SIZE / 2);
            append_noise(&body, &seed, noise);
            buf_append(&body, source.data + unit_random(&seed, SIZE - length), length);
            inserted += noise;
        }
        assert_in_range(check_delta(&source, &body), 0, inserted);
    }
    buf_truncate(&body, 0);
    append_noise(&body, &seed, SIZE);
    assert_int_equal(check_delta(&source, &body), SIZE);
    buf_free(&source);
    buf_free(&body);
}

static void the_cache_drops_its_oldest_files_and_distrusts_short_ones(void **state)
{
    enum { SIZE = 65536 };
    char top[] = "/tmp/easel-test-XXXXXX";
    assert_non_null(mkdtemp(top));
    const int folder = open(top, O_PATH | O_CLOEXEC);
    uint64_t seed = 4;
    struct buf bytes = {0};
    append_noise(&bytes, &seed, SIZE);
    for (uint64_t key = 1; key <= 4; key++) {
        assert_int_equal(cache_store(folder, key, bytes.data, SIZE), 0);
        const int fd = cache_open(folder, key, SIZE);
        const struct timespec used = {.tv_sec = (time_t)(1000 - key)};
        assert_int_equal(futimens(fd, (struct timespec[]){used, used}), 0);
        close(fd);
    }
    assert_int_equal(cache_open(folder, 1, SIZE + 1), -ENOENT);
    cache_trim(top, SIZE * 5 / 2);
    for (uint64_t key = 1; key <= 4; key++)
        assert_int_equal(cache_has(folder, key, SIZE), key <= 2);
    buf_free(&bytes);
    close(folder);
    file_remove_tree(top, NULL);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_that_of_cksum),
        cmocka_unit_test(a_delta_makes_the_body_and_sends_little_more_than_the_edits),
        cmocka_unit_test(the_cache_drops_its_oldest_files_and_distrusts_short_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
