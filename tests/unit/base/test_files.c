#include "tests/unit/unit.h"

#include "core/base/file.h"
#include "core/base/unix_socket.h"

#include <sched.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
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

static void a_tree_may_be_deeper_than_there_are_descriptors(void **state)
{
    for (int depth = 0; depth < 300; depth++)
        assert_int_equal(
            file_make_directories("side/leaf", NULL) | mkdir("deep", 0700) | chdir("deep"), 0);
    struct rlimit usual;
    assert_int_equal(chdir(*state) | getrlimit(RLIMIT_NOFILE, &usual), 0);
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, usual.rlim_max});
    const int result = file_remove_tree("deep", NULL);
    setrlimit(RLIMIT_NOFILE, &usual);
    assert_int_equal(result, 0);
    assert_int_equal(access("deep", F_OK), -1);
}

/* A bind mount has the device of its surroundings. */
static void removing_a_tree_goes_round_a_mount(void **state)
{
    const char *made[] = {"around/a/b", "around/m/point", "around/z/b", "bound/kept"};
    for (size_t i = 0; i < COUNT_OF(made); i++)
        assert_int_equal(file_make_directories(made[i], NULL), 0);
    if (fork() == 0) {
        _exit(unshare(CLONE_NEWUSER | CLONE_NEWNS) < 0 ||
              mount("bound", "around/m/point", NULL, MS_BIND, NULL) < 0 ||
              file_remove_tree("around", NULL) != -EBUSY);
    }
    int status = -1;
    wait(&status);
    assert_int_equal(status, 0);
    assert_int_equal(access("bound/kept", F_OK), 0);
    assert_int_equal(access("around/a", F_OK) & access("around/z", F_OK), -1);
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
        cmocka_unit_test(a_tree_may_be_deeper_than_there_are_descriptors),
        cmocka_unit_test(removing_a_tree_goes_round_a_mount),
        cmocka_unit_test(sockets_work_at_long_paths),
    };
    return cmocka_run_group_tests(tests, enter_scratch, remove_scratch);
}
