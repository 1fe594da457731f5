#include "tests/unit/unit.h"

#include "fs/content/patch.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SOURCE_SIZE = 1000, OFFSET = 100, FIRST = 4 };

/* As an entry, its first half would cut the file to nothing. */
static const int64_t numbers[] = {0, -1, 0, -1};

/* Runs in a child, whose second write has room for half of its bytes. */
static int write_beyond_the_limit(int fd, bool survives)
{
    struct patch patch;
    if (patch_begin(&patch, fd, 1, SOURCE_SIZE) < 0 ||
        patch_write(&patch, fd, "ours", FIRST, OFFSET) < 0)
        return 1;
    const rlim_t limit = patch.length + sizeof numbers / 2;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){limit, limit});
    signal(SIGXFSZ, survives ? SIG_IGN : _exit);
    return patch_write(&patch, fd, numbers, sizeof numbers, OFFSET + FIRST) != -EFBIG;
}

static void check_what_is_left(bool survives, uint64_t size)
{
    const int fd = memfd_create("log", MFD_CLOEXEC);
    const pid_t child = fork();
    if (child == 0)
        _exit(write_beyond_the_limit(fd, survives));
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(WEXITSTATUS(status), survives ? 0 : SIGXFSZ);
    struct patch patch;
    assert_int_equal(patch_load(&patch, fd, UINT64_MAX, SOURCE_SIZE), 0);
    assert_int_equal(patch.size, SOURCE_SIZE);
    assert_int_equal(patch.count, 1);
    assert_int_equal(patch.extents[0].offset, OFFSET);
    assert_int_equal(patch.extents[0].size, size);
    patch_free(&patch);
    close(fd);
}

static void a_write_that_fails_leaves_nothing(void **state)
{
    check_what_is_left(true, FIRST);
}

static void a_write_that_a_crash_cuts_short_leaves_its_beginning(void **state)
{
    check_what_is_left(false, FIRST + sizeof numbers / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_write_that_fails_leaves_nothing),
        cmocka_unit_test(a_write_that_a_crash_cuts_short_leaves_its_beginning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
