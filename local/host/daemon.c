#include "local/host/daemon.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/task/signals.h"
#include "local/api/routes.h"
#include "local/host/claim.h"
#include "local/sandbox/store.h"

#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    TOKEN_DIGITS = 64,
    LINGER_MS = 5000,
    LARGE_BLOCK = 512 * 1024,
    LOOK_INTERVAL_MS = 1000,
    CLAIM_TIMEOUT_MS = 10000,
    CLAIM_PAUSE_US = 10000,
    DESCRIPTOR_LIMIT = 65536,
};

struct daemon {
    struct claim *claim;
    int report; /* a pipe to the starter, which gets one struct error */
};

static void report(struct daemon *daemon, const struct error *outcome)
{
    file_write_all(daemon->report, outcome, sizeof *outcome, NULL);
    file_close(&daemon->report);
}

static bool is_wanted(const struct store *store, const struct server *server)
{
    return store_count(store) > 0 || images_are_busy(store_images(store)) ||
           clock_ms() < server_last_busy(server) + LINGER_MS;
}

static int serve(struct task *task, void *argument)
{
    struct daemon *daemon = argument;
    struct signals *endings = signals_open(task_loop(task), (const int[]){SIGTERM, SIGINT, 0});
    char token[TOKEN_DIGITS + 1];
    random_hex(token, sizeof token);
    struct store *store = NULL;
    struct server *server = NULL;
    struct error error = {0};
    int result = store_open(task, claim_data_folder(daemon->claim), &store, &error);
    if (result == 0)
        result = server_start(task_loop(task), token, routes_serve, store, &server, &error);
    if (result == 0)
        result = claim_publish(daemon->claim, server_port(server), token, &error);
    error.code = result;
    report(daemon, &error);

    int number = 0;
    while (result == 0 && is_wanted(store, server) && claim_renew(daemon->claim) &&
           signals_wait(task, endings, clock_ms() + LOOK_INTERVAL_MS, &number) == -ETIMEDOUT)
        continue;

    claim_withdraw(daemon->claim);
    server_close(task, server);
    store_close(task, store);
    signals_close(endings);
    return result;
}

/* Lets go of the starter's terminal, folder, streams and limits. */
static void detach(const struct claim *claim)
{
    setsid();
    umask(077);
    if (chdir("/") < 0)
        abort();
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    struct rlimit files = {0};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = SMALLER(files.rlim_max, DESCRIPTOR_LIMIT);
    setrlimit(RLIMIT_NOFILE, &files);
    /* The host may sit idle for days right after a large body, so that goes back at once. */
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    mallopt(M_TRIM_THRESHOLD, LARGE_BLOCK);

    char *path = path_join(claim_runtime_folder(claim), "host.log");
    int nothing = open("/dev/null", O_RDWR | O_CLOEXEC);
    int log = -1;
    file_open_private(path, O_TRUNC, &log, NULL);
    dup2(nothing, STDIN_FILENO);
    dup2(nothing, STDOUT_FILENO);
    dup2(log >= 0 ? log : nothing, STDERR_FILENO);
    file_close(&nothing);
    file_close(&log);
    free(path);
}

static int launch(struct claim *claim, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return error_errno(error, "cannot make a pipe");
    const pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        detach(claim);
        const int result = task_main(serve, &(struct daemon){claim, ends[1]});
        claim_free(claim);
        exit(result < 0);
    }
    close(ends[1]);
    struct error outcome;
    const bool has_reported = read(ends[0], &outcome, sizeof outcome) == sizeof outcome;
    close(ends[0]);
    if (!has_reported)
        return error_set(error, EIO, "the host died as it started: see %s/host.log",
                         claim_runtime_folder(claim));
    return outcome.code < 0 ? error_from(error, &outcome) : 0;
}

static int find_or_launch(struct claim *claim, struct error *error)
{
    const int64_t deadline = clock_ms() + CLAIM_TIMEOUT_MS;
    while (!claim_is_served(claim)) {
        const int result = claim_take(claim, error);
        if (result != -EAGAIN)
            return result < 0 ? result : launch(claim, error);
        if (clock_ms() >= deadline)
            return error_set(error, EBUSY,
                             "another easel-local holds the sandboxes in %s but is not reachable "
                             "from %s: use the XDG_RUNTIME_DIR that it started with, or end it",
                             claim_data_folder(claim), claim_runtime_folder(claim));
        usleep(CLAIM_PAUSE_US);
    }
    return 0;
}

/* Leaves exactly the standard streams open, so that no lock gets the number of one. */
static void tidy_descriptors(void)
{
    for (int fd = 0; fd >= 0 && fd < STDERR_FILENO;)
        fd = open("/dev/null", O_RDWR);
    /* Whoever waits for an inherited pipe to close would wait for as long as the host lives. */
    closefrom(STDERR_FILENO + 1);
}

int daemon_start(struct error *error)
{
    tidy_descriptors();
    struct claim *claim = NULL;
    int result = claim_new(&claim, error);
    if (result == 0)
        result = find_or_launch(claim, error);
    claim_free(claim);
    return result;
}
