#include "mux/tty/rescue.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

static const int FATAL[] = {SIGABRT, SIGBUS,  SIGFPE,  SIGILL,    SIGSEGV, SIGSYS, SIGTRAP,
                            SIGXCPU, SIGXFSZ, SIGPROF, SIGVTALRM, SIGIO,   SIGPWR};

/* A signal handler can reach nothing but a global. */
static struct {
    volatile sig_atomic_t armed;
    pid_t owner;
    int fd;
    struct termios modes;
    char farewell[512];
    size_t length;
    struct sigaction earlier[COUNT_OF(FATAL)];
    char stack[64 * 1024];
} rescue;

void rescue_disarm(void)
{
    for (size_t i = 0; rescue.armed && i < COUNT_OF(FATAL); i++)
        sigaction(FATAL[i], &rescue.earlier[i], NULL);
    rescue.armed = false;
}

__attribute__((destructor)) static void give_back(void)
{
    if (rescue.armed && rescue.owner == getpid()) {
        tcsetattr(rescue.fd, TCSANOW, &rescue.modes);
        ssize_t written = write(rescue.fd, rescue.farewell, rescue.length);
        (void)written;
    }
    rescue_disarm();
}

/* A fault happens again by itself, and then reaches the earlier handler with its address. */
static void on_fatal(int number, siginfo_t *info, void *context)
{
    (void)context;
    give_back();
    if (info->si_code <= 0 || (number != SIGSEGV && number != SIGBUS))
        raise(number);
}

void rescue_arm(int fd, const struct termios *modes, const struct buf *farewell)
{
    rescue.owner = getpid();
    rescue.fd = fd;
    rescue.modes = *modes;
    rescue.length = SMALLER(farewell->length, sizeof(rescue.farewell));
    memcpy(rescue.farewell, farewell->data, rescue.length);
    stack_t present;
    if (sigaltstack(NULL, &present) == 0 && (present.ss_flags & SS_DISABLE))
        sigaltstack(&(stack_t){.ss_sp = rescue.stack, .ss_size = sizeof(rescue.stack)}, NULL);
    const struct sigaction action = {.sa_sigaction = on_fatal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < COUNT_OF(FATAL); i++)
        sigaction(FATAL[i], &action, &rescue.earlier[i]);
    rescue.armed = true;
}
