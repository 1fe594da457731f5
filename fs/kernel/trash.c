#include "fs/kernel/trash.h"

#include "core/base/path.h"
#include "core/base/places.h"
#include "core/base/text.h"
#include "fs/driver/writer.h"
#include "fs/kernel/view.h"
#include "fs/model/edit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

/*
 * No node's address is this low. `files` takes the next id after each use, which makes the kernel
 * drop the name under which it remembers what went in.
 */
enum { ID_TRASH = FUSE_ROOT_ID + 1, ID_INFO, ID_FILES, FILES_IDS = 4000 };

bool trash_owns(fuse_ino_t id)
{
    return id >= ID_TRASH && id < ID_FILES + FILES_IDS;
}

bool trash_takes(fuse_ino_t id)
{
    return trash_owns(id) && id >= ID_FILES;
}

/* `info` is a symlink to this, so the descriptions need no files in the mount. */
static char *info_folder(void)
{
    char *folder = NULL;
    return places_directory(PLACE_RUNTIME, "trash", &folder, NULL) == 0 ? folder : NULL;
}

static struct stat describe(const struct kernel *kernel, fuse_ino_t id)
{
    struct stat status = view_stat(kernel, NULL);
    status.st_ino = id;
    status.st_mode = id == ID_INFO ? S_IFLNK | 0777 : S_IFDIR | 0700;
    return status;
}

static fuse_ino_t find(const struct kernel *kernel, fuse_ino_t parent, const char *name)
{
    if (parent == ID_TRASH && text_equals(name, "files"))
        return ID_FILES + kernel->trashed % FILES_IDS;
    if (parent == ID_TRASH)
        return text_equals(name, "info") ? ID_INFO : 0;
    /* In the root of one trusted sandbox the desktop can make a trash of its own, which stays. */
    const struct volume *only = kernel->top->only;
    if (parent != FUSE_ROOT_ID ||
        (only && (only->trusted || tree_child(only->model.tree.root, name))))
        return 0;
    char trash[32];
    snprintf(trash, sizeof trash, ".Trash-%u", kernel->user);
    return text_equals(name, trash) ? ID_TRASH : 0;
}

bool trash_lookup(fuse_req_t request, fuse_ino_t parent, const char *name)
{
    const struct kernel *kernel = fuse_req_userdata(request);
    const fuse_ino_t id = find(kernel, parent, name);
    if (id)
        fuse_reply_entry(request,
                         &(struct fuse_entry_param){.ino = id, .attr = describe(kernel, id)});
    else if (trash_owns(parent))
        fuse_reply_err(request, ENOENT);
    return id || trash_owns(parent);
}

bool trash_getattr(fuse_req_t request, fuse_ino_t id)
{
    if (!trash_owns(id))
        return false;
    const struct stat status = describe(fuse_req_userdata(request), id);
    fuse_reply_attr(request, &status, 0);
    return true;
}

bool trash_readlink(fuse_req_t request, fuse_ino_t id)
{
    if (id != ID_INFO)
        return false;
    char *folder = info_folder();
    if (folder)
        fuse_reply_readlink(request, folder);
    else
        fuse_reply_err(request, EIO);
    free(folder);
    return true;
}

/* git is to pass over it. */
static int make_folder(struct dentry *name, const struct author *author)
{
    int result = edit_mkdir(name, 0755, author);
    struct dentry *ignore = result == 0 ? tree_name(name->node, ".gitignore") : NULL;
    if (ignore && (result = writer_create(ignore, 0644, false, author)) == 0) {
        result = writer_write(ignore->node, "*\n", 2, 0, false);
        writer_finish(ignore->node);
    }
    volume_stale(name->parent);
    return result;
}

static int need_folder(struct call *call, struct node **folder)
{
    struct node *root = call->node->tree->root;
    struct dentry *name = NULL;
    int result = view_need_changeable(call, root, TRASH_FOLDER, &name);
    if (result == 0 && !name) {
        const struct author author = call_author(call);
        name = tree_name(root, TRASH_FOLDER);
        result = make_folder(name, &author);
    }
    if (result != 0)
        return result;
    *folder = name->node;
    return name->node->directory ? 0 : -ENOTDIR;
}

static char *numbered(const char *name, unsigned number)
{
    enum { NAME_ROOM = PATH_NAME_LIMIT - sizeof ".4294967295" };
    return number == 1 ? mem_string(name) : mem_format("%.*s.%u", (int)NAME_ROOM, name, number);
}

int trash_need_place(struct call *call, struct dentry **place)
{
    struct node *folder = NULL;
    int result = need_folder(call, &folder);
    *place = NULL;
    for (unsigned number = 1; result == 0 && !*place; number++) {
        char *name = numbered(call->name, number);
        struct dentry *taken = NULL;
        if ((result = view_need_changeable(call, folder, name, &taken)) == 0 && !taken)
            *place = tree_name(folder, name);
        free(name);
    }
    return result;
}

void trash_note_taken(struct call *call)
{
    char *folder = info_folder();
    if (folder) {
        char *description = mem_format("%s/%s.trashinfo", folder, call->other_name);
        unlink(description);
        free(description);
    }
    free(folder);
    call->kernel->trashed++;
}
