#include "tests/unit/unit.h"

#include "core/base/file.h"
#include "core/files/digest.h"
#include "fs/content/blob.h"
#include "fs/content/delta.h"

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
    struct file_piece *pieces = delta_between(source_fd, source->length, body_path, &count);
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

enum { BLOB_SIZE = 3 * BLOCK_SIZE + 100 };

struct scene {
    char top[32];
    struct cache_folder *folder;
    struct buf bytes;
    void (*play)(struct scene *scene);
};

static int run_scene(struct task *task, void *argument)
{
    struct scene *scene = argument;
    struct cache *cache = cache_new(task_loop(task), UINT64_C(1) << 30);
    assert_int_equal(cache_open_folder(cache, "provider", "id", &scene->folder, NULL), 0);
    scene->play(scene);
    cache_close_folder(scene->folder, false);
    cache_free(task, cache);
    return 0;
}

static void with_cache(void (*play)(struct scene *scene))
{
    struct scene scene = {.top = "/tmp/easel-test-XXXXXX", .play = play};
    assert_non_null(mkdtemp(scene.top));
    setenv("XDG_CACHE_HOME", scene.top, true);
    append_noise(&scene.bytes, &(uint64_t){4}, (size_t)2 * BLOB_SIZE);
    task_main(run_scene, &scene);
    buf_free(&scene.bytes);
    file_remove_tree(scene.top, NULL);
}

static void trim(struct scene *scene)
{
    for (uint64_t key = 1; key <= 4; key++) {
        assert_int_equal(cache_store(scene->folder, key, scene->bytes.data, BLOCK_SIZE), 0);
        const int fd = cache_open(scene->folder, key);
        const struct timespec used = {.tv_sec = (time_t)(1000 - key)};
        assert_int_equal(futimens(fd, (struct timespec[]){used, used}), 0);
        close(fd);
    }
    assert_int_equal(cache_trim(scene->top, BLOCK_SIZE * 5 / 2), 2);
    for (uint64_t key = 1; key <= 4; key++)
        assert_int_equal(cache_size(scene->folder, key), key <= 2 ? BLOCK_SIZE : -ENOENT);
}

static void the_cache_drops_its_oldest_files(void **state)
{
    with_cache(trim);
}

static void damage(struct scene *scene)
{
    struct blob *blob = blob_new(scene->folder, 7, BLOB_SIZE);
    assert_int_equal(blob_write(blob, 0, scene->bytes.data, BLOB_SIZE, false), 0);
    assert_int_equal(file_write_at(blob_fd(blob), &(uint64_t){0}, 8, BLOCK_SIZE + 9, NULL), 0);
    blob_free(blob, true);
    assert_null(blob_find(scene->folder, 7, BLOB_SIZE + 1));
    blob = blob_find(scene->folder, 7, BLOB_SIZE);
    for (size_t block = 0; block < 4; block++)
        assert_int_equal(blob_has_block(blob, block), block != 1);
    assert_int_equal(
        blob_write(blob, BLOCK_SIZE, scene->bytes.data + BLOCK_SIZE, BLOCK_SIZE + 5, false), 0);
    assert_true(blob_is_whole(blob));
    blob_free(blob, false);
}

static void a_damaged_block_is_missing_and_the_others_are_not(void **state)
{
    with_cache(damage);
}

static void grow(struct scene *scene)
{
    uint64_t seed = 5, size = 10;
    struct blob *blob = blob_new(scene->folder, 7, size);
    assert_int_equal(blob_write(blob, 0, scene->bytes.data, size, false), 0);
    while (size < BLOB_SIZE) {
        const size_t more =
            unit_random(&seed, 4) ? 1 + unit_random(&seed, 20000) : BLOCK_SIZE - size % BLOCK_SIZE;
        struct patch patch = patch_of_append(size, more);
        const int fd = file_of(&(struct buf){.data = scene->bytes.data + size, .length = more});
        assert_int_equal(blob_amend(blob, 7, &patch, fd), 0);
        close(fd);
        patch_free(&patch);
        blob_free(blob, true);
        size += more;
        assert_non_null(blob = blob_find(scene->folder, 7, size));
        assert_true(blob_has(blob, 0, size));
    }
    struct buf read = {0};
    assert_int_equal(cache_load(scene->folder, 7, size, &read), 0);
    assert_memory_equal(read.data, scene->bytes.data, size);
    buf_free(&read);
    blob_free(blob, false);
}

static void a_blob_that_is_appended_to_stays_whole(void **state)
{
    with_cache(grow);
}

static void holes_hash_and_copy_as_zeros(void **state)
{
    enum { SIZE = 3 << 20 };
    struct buf zeros = {0};
    memset(buf_reserve(&zeros, SIZE), 0, SIZE);
    buf_commit(&zeros, SIZE);
    zeros.data[SIZE / 2] = 1;
    int fds[] = {file_of(&zeros), memfd_create("sparse", 0), memfd_create("copy", 0)};
    assert_int_equal(file_write_at(fds[1], "\1", 1, SIZE / 2, NULL), 0);
    assert_int_equal(ftruncate(fds[1], SIZE), 0);
    assert_int_equal(blocks_copy(fds[1], fds[2], SIZE), 0);
    uint64_t digests[3], *hashes = NULL;
    for (size_t i = 0; i < COUNT_OF(fds); i++) {
        assert_int_equal(blocks_hash_file(fds[i], SIZE, &hashes), 0);
        digests[i] = blocks_digest(hashes, SIZE);
        free(hashes);
        assert_int_equal(digests[i], digests[0]);
        assert_int_equal(blocks_hash_file(fds[i], SIZE + BLOCK_SIZE, &hashes), -ENODATA);
        free(hashes);
        close(fds[i]);
    }
    buf_free(&zeros);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_checksum_is_that_of_cksum),
        cmocka_unit_test(a_delta_makes_the_body_and_sends_little_more_than_the_edits),
        cmocka_unit_test(the_cache_drops_its_oldest_files),
        cmocka_unit_test(a_damaged_block_is_missing_and_the_others_are_not),
        cmocka_unit_test(a_blob_that_is_appended_to_stays_whole),
        cmocka_unit_test(holes_hash_and_copy_as_zeros),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
