#include "cli/scratch.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/places.h"
#include "core/base/random.h"

#include <signal.h>
#include <unistd.h>

/* Each is named after its process, so those of a killed one can be told. */
static void remove_abandoned(const char *place)
{
    struct strings names = {0};
    file_list(place, &names, NULL);
    for (size_t i = 0; i < names.count; i++) {
        const pid_t owner = (pid_t)strtol(names.items[i], NULL, 10);
        if (owner > 0 && kill(owner, 0) < 0 && errno == ESRCH)
            scratch_remove(path_join(place, names.items[i]));
    }
    strings_free(&names);
}

int scratch_make(char **folder, struct error *error)
{
    char *place = NULL;
    const int result = places_directory(PLACE_CACHE, "scratch", &place, error);
    if (result < 0)
        return result;
    remove_abandoned(place);
    char mark[9];
    random_hex(mark, sizeof mark);
    *folder = mem_format("%s/%d-%s", place, getpid(), mark);
    free(place);
    return file_make_directories(*folder, error);
}

void scratch_remove(char *folder)
{
    if (folder)
        file_remove_tree(folder, NULL);
    free(folder);
}
