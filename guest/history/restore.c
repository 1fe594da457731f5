#include "guest/history/restore.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/files/messages.h"
#include "guest/files/call.h"
#include "guest/files/commit.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define TEMPORARY FILE_TEMPORARY_PREFIX "undo"

struct restoring {
    int root;
    struct blobs *blobs;
    struct buf content;
    struct map *linked; /* for an inode with several names, the target that has replaced it */
};

/* One path, as it is found. */
struct site {
    const struct target *target;
    const struct capture *from;
    const struct capture *to;
    struct place place;
    struct place temporary;
    struct file_entry entry;
};

static int checked(int status)
{
    return status < 0 ? -errno : 0;
}

static struct capture read_site(struct restoring *restoring, struct site *site)
{
    struct buf *content = &restoring->content;
    const struct place place = site->place;
    if (site->entry.type == FILE_ABSENT)
        return (struct capture){0};
    if (site->entry.type == FILE_REGULAR &&
        look_read_whole(place.folder, place.name, CAPTURE_SIZE_MAX + 1, &site->entry, content) == 0)
        return capture_of(CAPTURE_FILE, site->entry.mode, content);
    struct file_entry link = look_at(place.folder, place.name);
    buf_truncate(content, 0);
    buf_append_text(content, link.target ? link.target : "");
    message_free_entry(&link);
    return content->length > 0 ? capture_of(CAPTURE_SYMLINK, 0, content)
                               : capture_omitted(OMISSION_UNREADABLE);
}

/* What really loses the name may have been written since it was read. It is then put back. */
static int replace(const struct site *site, const struct place *from)
{
    const struct file_entry *was = &site->entry;
    if (was->type == FILE_ABSENT)
        return from ? commit_to_free_name(site->place, from) : 0;
    const int result = commit_setting_aside(site->place, from, site->temporary);
    const struct file_entry lost = look_at_place(site->temporary);
    if (result < 0 || lost.type == FILE_ABSENT ||
        (lost.inode == was->inode && lost.size == was->size && lost.mtime == was->mtime))
        return result;
    commit_blindly(site->place, &site->temporary);
    return -EAGAIN;
}

/* The owner goes first, since changing it clears the set-id bits. */
static int write_file(const struct site *site, const struct buf *content)
{
    int fd =
        openat(site->temporary.folder, TEMPORARY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    int result = file_write_all(fd, content->data, content->length, NULL);
    struct stat old;
    const bool keeps_owner =
        fstatat(site->place.folder, site->place.name, &old, AT_SYMLINK_NOFOLLOW) == 0 &&
        fchown(fd, old.st_uid, old.st_gid) == 0;
    (void)keeps_owner;
    if (result == 0)
        result = checked(fchmod(fd, site->to->mode));
    file_close(&fd);
    return result;
}

static int make_temporary(struct restoring *restoring, const struct site *site)
{
    const uint64_t *inode = &site->entry.inode;
    const struct target *twin = map_get(restoring->linked, inode, sizeof *inode);
    if (twin && capture_equals(&twin->wanted, &site->target->wanted) &&
        capture_equals(&twin->expected, &site->target->expected))
        return checked(linkat(restoring->root, twin->path, site->temporary.folder, TEMPORARY, 0));
    if (site->entry.links > 1)
        map_put(restoring->linked, inode, sizeof *inode, (void *)site->target);
    const int result = blobs_read(restoring->blobs, site->to, &restoring->content);
    if (result < 0)
        return result;
    return site->to->type == CAPTURE_FILE ? write_file(site, &restoring->content)
                                          : checked(symlinkat(buf_text(&restoring->content),
                                                              site->temporary.folder, TEMPORARY));
}

/* ---- The passes, in their order */

static int open_up_directory(struct restoring *restoring, struct site *site)
{
    (void)restoring;
    if (site->entry.type == FILE_DIRECTORY && (site->entry.mode & S_IRWXU) != S_IRWXU)
        fchmodat(site->place.folder, site->place.name, site->entry.mode | S_IRWXU, 0);
    return 0;
}

static int clear_name(struct restoring *restoring, struct site *site)
{
    const enum capture_type wanted = site->to->type;
    if (site->entry.type == FILE_DIRECTORY && wanted != CAPTURE_DIRECTORY) {
        if (site->from->type != CAPTURE_DIRECTORY)
            return -EAGAIN;
        const int result = checked(unlinkat(site->place.folder, site->place.name, AT_REMOVEDIR));
        return result == -ENOTEMPTY ? -EAGAIN : result;
    }
    if (site->entry.type == FILE_ABSENT || site->entry.type == FILE_DIRECTORY ||
        capture_has_content(site->to))
        return 0;
    const struct capture found = read_site(restoring, site);
    return capture_equals(&found, site->from) ? replace(site, NULL) : -EAGAIN;
}

static int fill_name(struct restoring *restoring, struct site *site)
{
    const struct place place = site->place;
    if (site->to->type == CAPTURE_DIRECTORY && site->entry.type != FILE_DIRECTORY)
        return site->entry.type == FILE_ABSENT ? checked(mkdirat(place.folder, place.name, S_IRWXU))
                                               : -EAGAIN;
    if (!capture_has_content(site->to))
        return 0;
    struct capture found = read_site(restoring, site);
    /* A change of the mode alone loses nothing, so it needs no proof of the content. */
    if (found.type == CAPTURE_OMITTED && site->entry.type == FILE_REGULAR &&
        capture_same_content(site->from, site->to))
        found = *site->from;
    if (capture_equals(&found, site->to))
        return 0;
    if (!capture_equals(&found, site->from) &&
        !(found.type == CAPTURE_ABSENT && site->from->type == CAPTURE_DIRECTORY))
        return -EAGAIN;
    if (capture_same_content(&found, site->to))
        return checked(fchmodat(place.folder, place.name, site->to->mode, 0));
    const int result = make_temporary(restoring, site);
    return result < 0 ? result : replace(site, &site->temporary);
}

static int set_directory_mode(struct restoring *restoring, struct site *site)
{
    (void)restoring;
    if (site->to->type != CAPTURE_DIRECTORY || site->entry.type != FILE_DIRECTORY ||
        site->entry.mode == site->to->mode)
        return 0;
    return checked(fchmodat(site->place.folder, site->place.name, site->to->mode, 0));
}

static const struct pass {
    int (*run)(struct restoring *restoring, struct site *site);
    bool has_children_first;
    bool needs_folder;
} passes[] = {
    {open_up_directory, false, false},
    {clear_name, true, false},
    {fill_name, false, true},
    {set_directory_mode, true, false},
};

static int run_on_target(struct restoring *restoring, const struct pass *pass,
                         const struct target *target, bool is_backwards)
{
    struct site site = {.target = target,
                        .from = is_backwards ? &target->wanted : &target->expected,
                        .to = is_backwards ? &target->expected : &target->wanted};
    const int folder = file_open_parent(restoring->root, target->path);
    if (folder < 0 && (!pass->needs_folder || site.to->type == CAPTURE_ABSENT))
        return 0;
    if (folder < 0)
        return folder == -ENOENT || folder == -ENOTDIR ? -EAGAIN : folder;
    site.place = (struct place){folder, call_at(path_name(target->path))};
    site.temporary = (struct place){folder, TEMPORARY};
    site.entry = look_at_place(site.place);
    unlinkat(folder, TEMPORARY, 0);
    const int result = pass->run(restoring, &site);
    unlinkat(folder, TEMPORARY, 0);
    close(folder);
    return result;
}

int restore_run(int root, struct blobs *blobs, const struct intent *intent,
                enum restore_manner manner, struct error *error)
{
    struct restoring restoring = {.root = root, .blobs = blobs, .linked = map_new()};
    int result = 0;
    for (size_t done = 0; result == 0 && done < COUNT_OF(passes) * intent->count; done++) {
        const struct pass *pass = &passes[done / intent->count];
        const size_t at = done % intent->count;
        const struct target *target =
            &intent->targets[pass->has_children_first ? intent->count - 1 - at : at];
        result = run_on_target(&restoring, pass, target, manner == RESTORE_BACK);
        if (manner == RESTORE_BACK || (manner == RESTORE_REST && result == -EAGAIN))
            result = 0;
        else if (result == -EAGAIN)
            error_format(error, result, "%s keeps changing", target->path);
        else if (result < 0)
            error_format(error, result, "cannot restore %s: %s", target->path, strerror(-result));
    }
    map_free(restoring.linked, NULL);
    buf_free(&restoring.content);
    return result;
}
