#include "client/sandbox/endpoints.h"

#include "client/sandbox/kind.h"
#include "core/base/path.h"

#include <string.h>

static int check(const struct sandbox *sandbox, const char *path, struct error *error)
{
    if (path[0] != '/')
        return error_set(error, EINVAL, "the service takes only absolute paths");
    const int result = path_check(path + 1, strlen(path + 1), error);
    return result < 0 ? result
                      : provider_require(sandbox_provider(sandbox), PROVIDER_ENDPOINTS, error);
}

int endpoints_read(struct task *task, struct sandbox *sandbox, const struct access *access,
                   const char *path, struct body_sink *sink, struct error *error)
{
    const int result = check(sandbox, path, error);
    return result < 0
               ? result
               : sandbox_kind(sandbox)->endpoints->read(task, sandbox, access, path, sink, error);
}

int endpoints_write(struct task *task, struct sandbox *sandbox, const struct access *access,
                    const char *path, const struct body_source *source, uint32_t mode,
                    struct error *error)
{
    const int result = check(sandbox, path, error);
    return result < 0 ? result
                      : sandbox_kind(sandbox)->endpoints->upload(task, sandbox, access, path,
                                                                 source, mode, error);
}

int endpoints_list(struct task *task, struct sandbox *sandbox, const struct access *access,
                   const char *path, struct endpoints_listing *listing, struct error *error)
{
    *listing = (struct endpoints_listing){0};
    const int result = check(sandbox, path, error);
    return result < 0 ? result
                      : sandbox_kind(sandbox)->endpoints->list(task, sandbox, access, path, listing,
                                                               error);
}

int endpoints_stat(struct task *task, struct sandbox *sandbox, const struct access *access,
                   const char *path, struct endpoints_entry *entry, struct error *error)
{
    *entry = (struct endpoints_entry){0};
    const int result = check(sandbox, path, error);
    return result < 0
               ? result
               : sandbox_kind(sandbox)->endpoints->stat(task, sandbox, access, path, entry, error);
}

int endpoints_mkdir(struct task *task, struct sandbox *sandbox, const struct access *access,
                    const char *path, uint32_t mode, struct error *error)
{
    const int result = check(sandbox, path, error);
    return result < 0
               ? result
               : sandbox_kind(sandbox)->endpoints->mkdir(task, sandbox, access, path, mode, error);
}

int endpoints_delete(struct task *task, struct sandbox *sandbox, const struct access *access,
                     const char *path, struct error *error)
{
    const int result = check(sandbox, path, error);
    return result < 0
               ? result
               : sandbox_kind(sandbox)->endpoints->remove(task, sandbox, access, path, error);
}

void endpoints_entry_free(struct endpoints_entry *entry)
{
    free(entry->name);
    free(entry->target);
    *entry = (struct endpoints_entry){0};
}

void endpoints_listing_free(struct endpoints_listing *listing)
{
    for (size_t i = 0; i < listing->count; i++)
        endpoints_entry_free(&listing->entries[i]);
    free(listing->entries);
    *listing = (struct endpoints_listing){0};
}
