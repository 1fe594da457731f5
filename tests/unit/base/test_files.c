#include "tests/unit/unit.h"

#include "core/base/file.h"
#include "core/base/unix_socket.h"

#include <sys/stat.h>
#include <unistd.h>

static int enter_scratch(void **state)
{
    char *top = mem_string("/tmp/easel-unit-XXXXXX");
    *state = top;
    return mkdtemp(top) ? chdir(top) : -1;
}

static int remove_scratch(void **state)
{
    const int result = file_remove_tree(*state, NULL);
    free(*state);
    return result;
}

static mode_t mode_of(const char *path)
{
    struct stat status = {0};
    assert_int_equal(stat(path, &status), 0);
    return status.st_mode & 0777;
}

static void files_are_private_under_any_umask(void **state)
{
    umask(0);
    assert_int_equal(file_make_directories("a/b", NULL), 0);
    assert_int_equal(file_replace("a/b/f", "12345", 5, NULL), 0);
    assert_int_equal(mode_of("a"), 0700);
    assert_int_equal(mode_of("a/b/f"), 0600);
    struct buf content = {0};
    assert_int_equal(file_read("a/b/f", 5, &content, NULL), 0);
    assert_string_equal(buf_text(&content), "12345");
    assert_int_equal(file_read("a/b/f", 4, &content, NULL), -EFBIG);
    buf_free(&content);
}

static void removing_a_tree_follows_no_link(void **state)
{
    assert_int_equal(file_make_directories("tree/locked/inner", NULL), 0);
    assert_int_equal(file_make_directories("outside/kept", NULL), 0);
    assert_int_equal(symlink("../outside", "tree/link") | chmod("tree/locked", 0), 0);
    assert_int_equal(file_remove_tree("tree", NULL), 0);
    assert_int_equal(access("tree", F_OK), -1);
    assert_int_equal(access("outside/kept", F_OK), 0);
}

static void sockets_work_at_long_paths(void **state)
{
    char *directory = mem_format("%0200d", 0);
    char *path = mem_format("%s/socket", directory);
    int listener = -1;
    int caller = -1;
    assert_int_equal(file_make_directories(directory, NULL), 0);
    assert_int_equal(unix_socket_connect(path, &caller, NULL), -ENOENT);
    assert_int_equal(unix_socket_listen(path, &listener, NULL), 0);
    assert_int_equal(unix_socket_connect(path, &caller, NULL), 0);
    assert_int_equal(mode_of(path), 0600);
    file_close(&listener);
    file_close(&caller);
    free(path);
    free(directory);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(files_are_private_under_any_umask),
        cmocka_unit_test(removing_a_tree_follows_no_link),
        cmocka_unit_test(sockets_work_at_long_paths),
    };
    return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
