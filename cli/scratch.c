#include "cli/scratch.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/places.h"
#include "core/base/random.h"

#include <unistd.h>

int scratch_make(char **folder, struct error *error)
{
    char *place = NULL;
    const int result = places_directory(PLACE_CACHE, "scratch", &place, error);
    if (result < 0)
        return result;
    file_remove_abandoned(place);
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
