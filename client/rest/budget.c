#include "client/rest/budget.h"

#include "client/sandbox/internal.h"
#include "core/base/file.h"
#include "core/base/random.h"
#include "core/task/lock.h"

#include <fcntl.h>

/* The layout's version is in the name, so another version's file is never touched. */
#define LEDGER_FILE "budget-1"

enum { LOCK_MS = 10000, JITTER_MS = 16 };

struct budget_queue {
    bool taken; /* ordinary requests wait their turn, in order */
    struct condition freed;
    int64_t throttled_until;
    bool has_directory; /* for the ledger, as far as is known */
};

static struct budget_queue *queue_of(struct provider *provider)
{
    static const struct provider_part kind = {.size = sizeof(struct budget_queue)};
    return provider_part(provider, &kind);
}

void budget_throttle(struct provider *provider, int64_t milliseconds)
{
    queue_of(provider)->throttled_until = clock_ms() + milliseconds;
}

/*
 * Opened anew each time: a descriptor that was kept would go on counting alone once the runtime
 * folder has been cleared, as it is at a logout.
 */
static int lock_ledger(struct task *task, struct provider *provider, int *fd, struct error *error)
{
    char *path = provider_path(provider, PLACE_RUNTIME, LEDGER_FILE);
    const int64_t deadline = clock_ms() + LOCK_MS;
    int result =
        queue_of(provider)->has_directory ? lock_acquire(task, path, deadline, fd, error) : -ENOENT;
    if (result == -ENOENT &&
        (result = provider_make_directory(provider, PLACE_RUNTIME, error)) == 0)
        result = lock_acquire(task, path, deadline, fd, error);
    queue_of(provider)->has_directory = result == 0;
    free(path);
    return result;
}

static struct ledger read_ledger(int fd)
{
    struct ledger ledger;
    if (file_read_at(fd, &ledger, sizeof(ledger), 0, NULL) < 0)
        ledger = (struct ledger){0};
    return ledger;
}

static int try_spending(struct task *task, struct provider *provider, enum budget_class class,
                        int64_t *wait, struct error *error)
{
    int fd = -1;
    int result = lock_ledger(task, provider, &fd, error);
    if (result == 0) {
        struct ledger ledger = read_ledger(fd);
        *wait = ledger_spend(&ledger, provider->settings->requests_per_minute, class, clock_ms());
        if (*wait == 0)
            result = file_write_at(fd, &ledger, sizeof(ledger), 0, error);
    }
    file_close(&fd);
    if (result < 0 && result != -ECANCELED)
        return error_prefix(error, SANDBOX_UNREACHABLE, "cannot keep the request budget");
    return result;
}

static int spend(struct task *task, struct provider *provider, enum budget_class class,
                 struct error *error)
{
    for (;;) {
        int64_t wait = 0;
        const int result = try_spending(task, provider, class, &wait, error);
        if (result < 0 || wait == 0)
            return result;
        if (class == BUDGET_SPARE)
            return error_set(error, SANDBOX_NO_BUDGET, "no request budget is spare");
        /* The jitter gives each waiting process a chance at the next opening. */
        if (task_sleep(task, wait + (int64_t)(random_u64() % JITTER_MS)) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
}

int budget_spend(struct task *task, struct provider *provider, enum budget_class class,
                 struct error *error)
{
    struct budget_queue *queue = queue_of(provider);
    if (class == BUDGET_SPARE && clock_ms() < queue->throttled_until)
        return error_set(error, SANDBOX_NO_BUDGET, "the service asks for fewer requests");
    if (provider->settings->requests_per_minute == 0)
        return 0;
    if (class != BUDGET_ORDINARY)
        return spend(task, provider, class, error);
    while (queue->taken) {
        if (condition_wait(task, &queue->freed, CLOCK_NEVER) < 0)
            return error_set(error, ECANCELED, "interrupted");
    }
    queue->taken = true;
    const int result = spend(task, provider, class, error);
    queue->taken = false;
    condition_signal(&queue->freed);
    return result;
}

uint32_t provider_spare_percent(struct provider *provider)
{
    if (clock_ms() < queue_of(provider)->throttled_until)
        return 0;
    if (provider->settings->requests_per_minute == 0)
        return 100;
    char *path = provider_path(provider, PLACE_RUNTIME, LEDGER_FILE);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const struct ledger ledger = read_ledger(fd);
    file_close(&fd);
    free(path);
    return ledger_spare_percent(&ledger, provider->settings->requests_per_minute, clock_ms());
}
