/* simulate FIRST_SEED COUNT [STEPS]: stops at the first run that fails, and shrinks it. */
#include "tests/sim/sim.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { STEPS = 200, STEP_LIMIT = 1500 };

static char last_words[64];

static void name_seed(int signal)
{
    _exit(write(STDOUT_FILENO, last_words, strlen(last_words)) < 0 ? 1 : 128 + signal);
}

/* Whether they are the same but for numbers and paths. */
static bool is_like(const char *failure, const char *other)
{
    const size_t end = 6, length = strlen(failure);
    return other && strlen(other) >= end && length >= end &&
           (strcmp(failure + length - end, other + strlen(other) - end) == 0 ||
            strncmp(failure, other, 2 * end) == 0);
}

static bool fails_without(uint64_t seed, size_t steps, bool *skipped, size_t from, size_t count,
                          const char *failure)
{
    bool *fewer = mem_copy(skipped, steps);
    memset(fewer + from, true, SMALLER(count, steps - from));
    char *other = memcmp(fewer, skipped, steps) ? sim_run(seed, steps, fewer, false) : NULL;
    const bool fails = is_like(failure, other);
    if (fails)
        memcpy(skipped, fewer, steps);
    free(other);
    free(fewer);
    return fails;
}

static void shrink_and_show(uint64_t seed, size_t steps, const char *failure)
{
    bool *skipped = mem_alloc(steps, sizeof *skipped);
    for (bool has_shrunk = true; has_shrunk;) {
        has_shrunk = false;
        for (size_t count = steps / 2; count > 0; count /= 2)
            for (size_t from = 0; from < steps; from += count)
                has_shrunk |= fails_without(seed, steps, skipped, from, count, failure);
    }
    char *shown = sim_run(seed, steps, skipped, true);
    printf("%s\n", shown);
    free(shown);
    free(skipped);
}

int main(int count, char **arguments)
{
    const size_t steps = count > 3 ? strtoull(arguments[3], NULL, 10) : STEPS;
    if (count < 3 || steps < 2 || steps > STEP_LIMIT) {
        fprintf(stderr, "usage: simulate FIRST_SEED COUNT [STEPS, from 2 to %d]\n", STEP_LIMIT);
        return 2;
    }
    const uint64_t first = strtoull(arguments[1], NULL, 10),
                   runs = strtoull(arguments[2], NULL, 10);
#ifndef __SANITIZE_ADDRESS__
    signal(SIGSEGV, name_seed);
#endif
    signal(SIGABRT, name_seed);
    for (uint64_t seed = first; seed < first + runs; seed++) {
        snprintf(last_words, sizeof last_words, "seed %" PRIu64 ", crashes\n", seed);
        char *failure = sim_run(seed, steps, NULL, false);
        if (!failure)
            continue;
        shrink_and_show(seed, steps, failure);
        printf("seed %" PRIu64 ", run %" PRIu64 ", fails: %s\n", seed, seed - first + 1, failure);
        free(failure);
        return 1;
    }
    printf("%" PRIu64 " runs of %zu steps broke no invariant\n", runs, steps);
    return 0;
}
