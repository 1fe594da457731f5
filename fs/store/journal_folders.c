#include "fs/store/journal_folders.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/task/lock.h"
#include "fs/store/salvage.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { NAME_LIMIT = 1024 };

static char *place_name(const struct provider *provider, const char *id)
{
    return mem_format("journals/@%s/%s", provider_place(provider), id);
}

/* Moves a journal that no mount has to the first free number. Returns whether it has gone. */
static bool move_journal(const char *from, const char *folder)
{
    char *lock_path = path_join(from, "lock");
    int lock = -1;
    bool is_moved = access(from, F_OK) < 0;
    if (!is_moved && lock_try(lock_path, &lock, NULL) == 0) {
        for (int number = 0; number < JOURNAL_LIMIT && !is_moved; number++) {
            char *to = mem_format("%s/journal-%d", folder, number);
            is_moved = access(to, F_OK) < 0 && rename(from, to) == 0;
            free(to);
        }
    }
    file_close(&lock);
    free(lock_path);
    return is_moved;
}

/*
 * The first release kept journals under the provider's name. They take its present address.
 */
static void adopt_named(const char *old, const char *folder)
{
    if (access(old, F_OK) < 0 || file_make_directories(folder, NULL) < 0)
        return;
    char *old_name = path_join(old, "name"), *name = path_join(folder, "name");
    rename(old_name, name);
    bool all_moved = true;
    for (int number = 0; number < JOURNAL_LIMIT; number++) {
        char *from = mem_format("%s/journal-%d", old, number);
        all_moved &= move_journal(from, folder);
        free(from);
    }
    if (all_moved)
        file_remove_tree(old, NULL);
    free(old_name);
    free(name);
}

static char *named_folder(const struct provider *provider, const char *id)
{
    char *name = mem_format("journals/%s/%s", provider_name(provider), id);
    char *folder = places_path(PLACE_STATE, name);
    free(name);
    return folder;
}

static char *folder_of(const struct provider *provider, const char *id)
{
    char *name = place_name(provider, id), *old = named_folder(provider, id);
    char *folder = places_path(PLACE_STATE, name);
    if (*id)
        adopt_named(old, folder);
    free(name);
    free(old);
    return folder;
}

int journal_folders_make(const struct sandbox *sandbox, char **folder, struct error *error)
{
    free(folder_of(sandbox_provider(sandbox), sandbox_id(sandbox)));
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

bool journal_folders_exist(const struct sandbox *sandbox)
{
    char *folder = folder_of(sandbox_provider(sandbox), sandbox_id(sandbox));
    const bool exists = access(folder, F_OK) == 0;
    free(folder);
    return exists;
}

bool journal_folders_have_abandoned(const struct sandbox *sandbox)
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
    result = salvage_strays(owner, journal, error);
    if (result == 0 && gone)
        result = salvage_all(owner, journal, error);
    *waiting |= !gone && journal_had_changes(journal);
    if (result == 0)
        result = sweep_journals(folder, owner, gone, waiting, error);
    journal_close(journal);
    return result;
}

/* A listing that lacks a sandbox proves nothing. The service is asked only for work that waits. */
static bool is_gone(struct task *task, struct provider *provider, const char *id, bool has_work)
{
    const struct sandbox *sandbox = provider_sandbox_by_id(provider, id);
    const enum sandbox_state state = sandbox ? sandbox_state(sandbox) : SANDBOX_UNKNOWN;
    bool gone = state == SANDBOX_GONE;
    if (state == SANDBOX_UNKNOWN && has_work)
        provider_confirm_gone(task, provider, id, &gone, NULL);
    return gone;
}

static int sweep_sandbox(struct task *task, struct provider *provider, const char *id, bool listed,
                         bool *waiting, struct error *error)
{
    char *folder = folder_of(provider, id), *path = path_join(folder, "name");
    const bool gone = listed && is_gone(task, provider, id, journal_any_in_use(folder));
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

/* Takes over `path`. */
static void add_ids(char *path, struct strings *ids)
{
    struct strings names = {0};
    file_list(path, &names, NULL);
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i][0] != '.' && !strings_contain(ids, names.items[i]))
            strings_add(ids, names.items[i]);
    strings_free(&names);
    free(path);
}

int journal_folders_sweep(struct task *task, struct provider *provider, bool listed, bool *waiting,
                          struct error *error)
{
    *waiting = false;
    struct strings ids = {0};
    add_ids(folder_of(provider, ""), &ids);
    add_ids(named_folder(provider, ""), &ids);
    int result = 0;
    for (size_t i = 0; i < ids.count && result == 0; i++)
        result = sweep_sandbox(task, provider, ids.items[i], listed, waiting, error);
    strings_free(&ids);
    return result;
}
