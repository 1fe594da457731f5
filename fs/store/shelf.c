#include "fs/store/shelf.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "fs/store/salvage.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

enum { NAME_LIMIT = 1024 };

static char *place_name(const struct provider *provider, const char *id)
{
    return mem_format("journals/%s/%s", provider_name(provider), id);
}

static char *folder_of(const struct provider *provider, const char *id)
{
    char *name = place_name(provider, id);
    char *folder = places_path(PLACE_STATE, name);
    free(name);
    return folder;
}

int shelf_make(const struct sandbox *sandbox, char **folder, struct error *error)
{
    char *name = place_name(sandbox_provider(sandbox), sandbox_id(sandbox));
    const int result = places_directory(PLACE_STATE, name, folder, error);
    free(name);
    if (result < 0)
        return result;
    /* Its conflicts need a name when it is gone. */
    char *path = path_join(*folder, "name");
    const char *title = sandbox_title(sandbox);
    struct buf stored = {0};
    file_read(path, NAME_LIMIT, &stored, NULL);
    if (!text_equals(buf_text(&stored), title))
        file_replace(path, title, strlen(title), NULL);
    buf_free(&stored);
    free(path);
    return 0;
}

bool shelf_exists(const struct sandbox *sandbox)
{
    char *folder = folder_of(sandbox_provider(sandbox), sandbox_id(sandbox));
    const bool exists = access(folder, F_OK) == 0;
    free(folder);
    return exists;
}

bool shelf_has_abandoned(const struct sandbox *sandbox)
{
    char *folder = folder_of(sandbox_provider(sandbox), sandbox_id(sandbox));
    struct journal *journal = NULL;
    const bool found = journal_open_abandoned(folder, &journal, NULL) < 0 || journal;
    journal_close(journal);
    free(folder);
    return found;
}

/* Each journal stays open while the rest are looked at, so that it is not found again. */
static int sweep_journals(const char *folder, struct conflict_owner owner, bool gone, bool *waiting,
                          struct error *error)
{
    struct journal *journal = NULL;
    int result = journal_open_abandoned(folder, &journal, error);
    if (result < 0 || !journal)
        return result;
    *waiting |= !gone;
    result = salvage_revisions(owner, journal, error);
    if (result == 0 && gone)
        result = salvage_all(owner, journal, error);
    if (result == 0)
        result = sweep_journals(folder, owner, gone, waiting, error);
    journal_close(journal);
    return result;
}

static int sweep_sandbox(const struct provider *provider, const char *id, bool listed,
                         bool *waiting, struct error *error)
{
    const struct sandbox *sandbox = provider_sandbox_by_id(provider, id);
    const bool gone = listed && (!sandbox || sandbox_state(sandbox) == SANDBOX_GONE);
    char *folder = folder_of(provider, id), *path = path_join(folder, "name");
    struct buf name = {0};
    file_read(path, NAME_LIMIT, &name, NULL);
    const struct conflict_owner owner = {provider_name(provider), id,
                                         name.length ? buf_text(&name) : id};
    int result = sweep_journals(folder, owner, gone, waiting, error);
    if (result == 0 && gone && !journal_any_in_use(folder))
        result = file_remove_tree(folder, error);
    buf_free(&name);
    free(folder);
    free(path);
    return result;
}

int shelf_sweep(const struct provider *provider, bool listed, bool *waiting, struct error *error)
{
    *waiting = false;
    char *path = folder_of(provider, "");
    DIR *shelf = opendir(path);
    int result = 0;
    for (const struct dirent *entry; result == 0 && shelf && (entry = readdir(shelf));)
        if (entry->d_name[0] != '.')
            result = sweep_sandbox(provider, entry->d_name, listed, waiting, error);
    if (shelf)
        closedir(shelf);
    free(path);
    return result;
}
