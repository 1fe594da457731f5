#include "guest/link/fate.h"

#include "core/base/mem.h"
#include "guest/folders.h"

#include <inttypes.h>
#include <stdbool.h>
#include <unistd.h>

#define PREFIX "session-1-"

enum { KEPT_S = 24 * 3600 };

static char *path_of(const char *store, uint64_t session)
{
    return mem_format("%s/" PREFIX "%016" PRIx64, store, session);
}

/* It is a link's target, which is made whole or not at all. */
enum fate fate_settle(const char *store, uint64_t session, enum fate fate)
{
    if (!store)
        return FATE_UNKNOWN;
    char *path = path_of(store, session);
    char word[] = {fate == FATE_BEGUN ? 'b' : 'u', '\0'};
    const bool stands = symlink(word, path) == 0 || readlink(path, word, 1) == 1;
    free(path);
    if (!stands)
        return FATE_UNKNOWN;
    return word[0] == 'u' ? FATE_UNBEGUN : FATE_BEGUN;
}

void fate_forget(const char *store, uint64_t session)
{
    char *path = store ? path_of(store, session) : NULL;
    if (path)
        unlink(path);
    free(path);
}

void fate_sweep(const char *store)
{
    if (store)
        folders_sweep(store, PREFIX, KEPT_S);
}
