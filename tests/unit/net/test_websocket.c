#include "tests/unit/unit.h"

#include "core/net/peer.h"
#include "core/net/websocket.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

static int close_late(struct task *task, void *argument)
{
    uv_loop_t *loop = task_loop(task);
    int first[2], second[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, first), 0);
    struct websocket *socket = websocket_adopt(loop, peer_new(loop, first[0]), true, 60000);
    close(first[1]);
    struct buf message = {0};
    assert_int_equal(websocket_receive(task, socket, CLOCK_NEVER, &message, NULL), -ECONNRESET);

    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, second), 0);
    assert_int_equal(second[0], first[0]);
    struct io *heir = io_adopt(loop, second[0]);
    assert_int_equal(io_wait_readable(task, heir, clock_ms() + 20), -ETIMEDOUT);
    task_sleep(task, 1); /* by now the kernel watches it */
    websocket_close(socket);
    close(second[1]);
    const int result = io_wait_readable(task, heir, clock_ms() + 10000);
    io_close(heir);
    return result;
}

static void closing_a_dead_socket_leaves_the_heir_of_its_descriptor_alone(void **state)
{
    assert_int_equal(task_main(close_late, NULL), 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(closing_a_dead_socket_leaves_the_heir_of_its_descriptor_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
