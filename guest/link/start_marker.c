#include "guest/link/start_marker.h"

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
enum start_marker start_marker_decide(const char *store, uint64_t session, enum start_marker marker)
{
    if (!store)
        return START_UNKNOWN;
    char *path = path_of(store, session);
    char word[] = {marker == START_BEGUN ? 'b' : 'u', '\0'};
    const bool stands = symlink(word, path) == 0 || readlink(path, word, 1) == 1;
    free(path);
    if (!stands)
        return START_UNKNOWN;
    return word[0] == 'u' ? START_CANCELLED : START_BEGUN;
}

void start_marker_forget(const char *store, uint64_t session)
{
    char *path = store ? path_of(store, session) : NULL;
    if (path)
        unlink(path);
    free(path);
}

void start_marker_sweep(const char *store)
{
    if (store)
        folders_sweep(store, PREFIX, KEPT_S);
}
