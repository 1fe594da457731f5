/* Programs on the mount: editors that keep a buffer, and tools that have read nothing. */
#include "tests/sim/sim.h"

#include "core/base/path.h"
#include "fs/model/barrier.h"
#include "fs/model/edit.h"
#include "fs/model/history.h"
#include "fs/model/reading.h"

#include <string.h>

struct editor {
    uint64_t program; /* 0 while none runs */
    struct path path;
    struct text buffer;
    bool is_owed; /* the mount must know what it has read */
};

struct handle {
    struct node *node;
    struct text fresh; /* the lines that it has written */
};

struct user {
    struct editor editors[PROGRAMS];
    struct handle handles[HANDLES];
    uint64_t last_program;
    struct barrier barrier;
    bool awaits_lock;
};

struct user *user_new(void)
{
    return MEM_NEW(struct user);
}

bool user_is_running(const struct sim *sim, uint64_t program)
{
    for (size_t i = 0; i < PROGRAMS; i++)
        if (sim->user->editors[i].program == program)
            return true;
    return program == sim->user->last_program;
}

static struct author new_author(struct sim *sim)
{
    return (struct author){++sim->user->last_program, 1 + (int32_t)sim_roll(sim, 2)};
}

/* The name, which may be free. NULL while a listing on the way is missing, which is asked for. */
static struct dentry *resolve(struct sim *sim, const char *path)
{
    struct node *directory = laptop_model(sim)->tree.root;
    struct path rest = sim_path(path);
    for (char *at = rest.text, *part; (part = strsep(&at, "/"));) {
        const struct dentry *known = tree_find(directory, part);
        const enum listing_state listing = directory->directory->listing;
        if (listing < LISTING_POLLED || (!sim->has_guest && sim_roll(sim, 4) == 0))
            link_list(sim, directory);
        if (!listing && !(known && (known->node || known->claims)))
            return NULL;
        if (!at)
            return tree_name(directory, part);
        if (!known || !known->node || !known->node->directory)
            return NULL;
        directory = known->node;
    }
    return NULL;
}

static bool is_regular(const struct dentry *name)
{
    return name && name->node && name->node->type == FILE_REGULAR;
}

/*
 * What is about to be displaced at a name. An editor that is owed its base throws away only the
 * user's own lines. Anybody else throws away what the mount shows, or has last read there.
 */
static void displace(struct sim *sim, const struct dentry *name, bool is_owed)
{
    if (!is_regular(name))
        return;
    struct text text;
    const struct revision *revision = tree_revision(name->node);
    if (laptop_read(name->node, &text))
        (is_owed ? oracle_mark_local : oracle_mark)(sim, &text, FATE_DISCARDED);
    oracle_discard_version(sim, revision ? revision->mtime_before : name->node->mtime, is_owed);
    LIST_EACH (change, &name->node->file->writes, struct change, in_file)
        if (change->record.body && laptop_body(sim, &change->record.body))
            oracle_mark_local(sim, laptop_body(sim, &change->record.body), FATE_DISCARDED);
    for (const struct dentry *other = name->node->names; other; other = other->next_name) {
        const struct version *known = history_known(history_at(other));
        if (known)
            oracle_discard_version(sim, known->digest.mtime, is_owed);
    }
}

static void disown_editors(struct sim *sim, const char *path)
{
    for (size_t i = 0; i < PROGRAMS; i++)
        sim->user->editors[i].is_owed &= !path_below(path, sim->user->editors[i].path.text);
}

static void note_version(struct sim *sim, struct node *node)
{
    struct text text;
    if (laptop_read(node, &text))
        oracle_note_version(sim, node->mtime, &text);
}

/* ---- Writing */

/* Gives the file at that name, which it makes if it is missing, a revision. */
static struct text *begin(struct sim *sim, struct dentry *name, enum revision_kind kind,
                          const struct author *author)
{
    uint64_t body = 0;
    struct text old = {0};
    if (name->node && (!is_regular(name) || tree_revision(name->node) ||
                       (kind == REVISION_PATCH && !laptop_read(name->node, &old))))
        return NULL;
    struct text *text = laptop_body(sim, &body);
    if (!text)
        return NULL;
    *text = old;
    if (name->node)
        revision_begin(name->node, kind, body, author);
    else
        edit_create(name, 0644, kind == REVISION_APPEND ? kind : REVISION_NEW, body, author);
    return text;
}

/* NULL unless the file can have a ranged revision, which it is given. */
static struct text *begin_ranged(struct sim *sim, struct node *node, const struct author *author)
{
    uint64_t body = 0;
    if (!sim->has_ranges || !sim->has_guest || node->size == 0 || node->size > TEXT_LIMIT ||
        !node->names || !node->names->placed || tree_revision(node) || pending_last_save(node) ||
        !laptop_body(sim, &body))
        return NULL;
    struct text *text = laptop_body(sim, &body);
    text->count = (uint32_t)(node->size / sizeof(uint32_t));
    sim_say(sim, "user: begins a ranged write");
    revision_begin(node, REVISION_RANGED, body, author);
    return text;
}

static void note_write(struct sim *sim, struct node *node)
{
    struct revision *revision = tree_revision(node);
    const uint64_t start = revision->kind == REVISION_APPEND ? revision->size_before : 0;
    revision_note_write(node, start + laptop_body(sim, &revision->body)->count * sizeof(uint32_t));
    revision->body_size = node->size;
    if (revision_is_partial(node)) {
        oracle_carry_version(sim, revision->mtime_before, node->mtime);
        oracle_note_version(sim, node->mtime, laptop_body(sim, &revision->body));
    }
    note_version(sim, node);
}

static bool end(struct sim *sim, struct node *node, const struct text *fresh)
{
    const struct revision *revision = tree_revision(node);
    const bool is_saved = node->names && revision_publish(node) == 0;
    if (is_saved)
        oracle_mark(sim, fresh, FATE_PROMISED);
    if (!is_saved && revision) {
        laptop_remove_body(sim, revision->body);
        revision_discard(node);
    }
    return is_saved;
}

static bool write_file(struct sim *sim, struct dentry *name, enum revision_kind kind,
                       const struct text *text, const struct author *author)
{
    struct text *body = name ? begin(sim, name, kind, author) : NULL;
    if (!body)
        return false;
    *body = *text;
    note_write(sim, name->node);
    return end(sim, name->node, text);
}

static struct dentry *beside(const struct dentry *name, const char *suffix)
{
    char *other = mem_format("%s%s", name->name, suffix);
    struct dentry *found = tree_name(name->parent, other);
    free(other);
    return found;
}

static void save_by_rename(struct sim *sim, struct dentry *name, const struct text *text,
                           const struct author *author)
{
    struct dentry *temporary = beside(name, ".new");
    displace(sim, temporary, false);
    if (!write_file(sim, temporary, REVISION_REWRITE, text, author))
        return;
    if (sim_roll(sim, 2))
        plan_hurry(temporary->node);
    if (temporary->node != name->node)
        edit_rename(temporary, name, author);
}

static void save_with_backup(struct sim *sim, struct dentry *name, const struct text *text,
                             const struct author *author)
{
    struct dentry *backup = beside(name, "~");
    if (!name->node || backup->node || tree_revision(name->node) ||
        edit_rename(name, backup, author) < 0)
        return;
    if (write_file(sim, name, REVISION_NEW, text, author) && backup->node)
        edit_unlink(backup, author);
}

static void save_between_names(struct sim *sim, struct dentry *name, const struct text *text,
                               const struct author *author)
{
    struct dentry *temporary = beside(name, ".new"), *backup = beside(name, "~");
    displace(sim, temporary, false);
    if (!name->node || backup->node || tree_revision(name->node) ||
        !write_file(sim, temporary, REVISION_REWRITE, text, author) ||
        temporary->node == name->node || edit_rename(name, backup, author) < 0)
        return;
    if (edit_rename(temporary, name, author) == 0 && backup->node)
        edit_unlink(backup, author);
}

static void save(struct sim *sim, const char *path, const struct text *text,
                 const struct author *author, bool is_owed)
{
    struct dentry *name = resolve(sim, path);
    if (!name || (name->node && !is_regular(name)))
        return;
    const uint64_t way = sim_roll(sim, 6);
    sim_say(sim, "user: %s %d saves %s in way %d: %u %u %u %u", is_owed ? "editor" : "program",
            (int)author->program, path, (int)way, text->lines[0], text->lines[1], text->lines[2],
            text->lines[3]);
    displace(sim, name, is_owed);
    if (way == 0) {
        save_by_rename(sim, name, text, author);
    } else if (way == 1) {
        save_with_backup(sim, name, text, author);
    } else if (way == 4) {
        save_between_names(sim, name, text, author);
    } else if (way == 2 && name->node && !tree_revision(name->node)) {
        if (edit_unlink(name, author) == 0)
            write_file(sim, name, REVISION_NEW, text, author);
    } else if (write_file(sim, name, way == 3 ? REVISION_PATCH : REVISION_REWRITE, text, author) &&
               sim_roll(sim, 3) == 0) {
        plan_hurry(name->node);
    }
}

static bool read_file(struct sim *sim, const char *path, uint64_t program, struct text *text)
{
    const struct dentry *name = resolve(sim, path);
    if (!is_regular(name) || tree_revision(name->node))
        return false;
    if (!laptop_read(name->node, text)) {
        link_read(sim, name->node, true);
        return false;
    }
    sim_say(sim, "user: program %d reads %s: %u %u %u %u", (int)program, path, text->lines[0],
            text->lines[1], text->lines[2], text->lines[3]);
    reading_note(name->node, program);
    return true;
}

static void use_editor(struct sim *sim, struct editor *editor)
{
    if (!editor->program || editor->buffer.count < LINES || sim_roll(sim, 6) == 0) {
        *editor = (struct editor){new_author(sim).program, sim_any_file(sim), {0}, true};
        editor->program *= read_file(sim, editor->path.text, editor->program, &editor->buffer);
        return;
    }
    uint32_t *line = &editor->buffer.lines[sim_roll(sim, LINES)];
    oracle_mark(sim, &(struct text){1, {*line}}, FATE_DISCARDED);
    *line = oracle_token(sim, FATE_LOCAL);
    save(sim, editor->path.text, &editor->buffer, &(struct author){editor->program, 1},
         editor->is_owed);
}

/* ---- Files that stay open */

static void close_handle(struct sim *sim, struct handle *handle)
{
    struct node *node = handle->node;
    sim_say(sim, "user: closes a file");
    node->file->opens--;
    if (--node->file->writers == 0)
        end(sim, node, &handle->fresh);
    tree_release(node);
    *handle = (struct handle){0};
}

static void write_to_handle(struct sim *sim, struct handle *handle)
{
    struct node *node = handle->node;
    const struct author author = new_author(sim);
    uint64_t body = 0;
    if (!tree_revision(node) && !begin_ranged(sim, node, &author)) {
        if (revision_is_barred(node) || !laptop_body(sim, &body))
            return;
        if (node->file->lost_path)
            displace(sim, tree_lookup(node->tree, node->file->lost_path), false);
        displace(sim, node->names, false);
        revision_begin(node, REVISION_REWRITE, body, &author);
    }
    struct text *text = laptop_body(sim, &tree_revision(node)->body);
    if (text->count >= TEXT_LIMIT / (revision_is(node, REVISION_RANGED) ? 3U : 4U))
        return;
    handle->fresh.count *= handle->fresh.count < TEXT_LIMIT;
    handle->fresh.lines[handle->fresh.count++] = text->lines[text->count++] =
        oracle_token(sim, FATE_LOCAL);
    sim_say(sim, "user: writes line %u to an open file", text->lines[text->count - 1]);
    note_write(sim, node);
}

static void use_handle(struct sim *sim, struct handle *handle)
{
    if (handle->node) {
        (sim_roll(sim, 2) ? close_handle : write_to_handle)(sim, handle);
        return;
    }
    const struct path path = sim_any_file(sim);
    struct dentry *name = resolve(sim, path.text);
    const struct author author = new_author(sim);
    const uint64_t way = sim_roll(sim, 3);
    if (!name || (name->node && (!is_regular(name) || tree_file(name->node)->writers)))
        return;
    sim_say(sim, "user: opens %s in way %d", path.text, (int)way);
    if (way == 0)
        displace(sim, name, false);
    if ((way < 2 || !name->node) &&
        !begin(sim, name, way == 0 ? REVISION_REWRITE : REVISION_APPEND, &author))
        return;
    handle->node = tree_hold(name->node);
    handle->node->file->opens++;
    handle->node->file->writers++;
    if (tree_revision(handle->node))
        note_write(sim, handle->node);
}

void user_close_all(struct sim *sim, bool lost)
{
    struct user *user = sim->user;
    for (size_t i = 0; i < HANDLES; i++)
        if (user->handles[i].node && !lost)
            close_handle(sim, &user->handles[i]);
    memset(user->handles, 0, sizeof user->handles);
    if (user->awaits_lock && !lost)
        barrier_end(laptop_model(sim), &user->barrier, false);
    user->awaits_lock = false;
    if (lost)
        disown_editors(sim, "");
}

/* ---- Names */

static bool can_replace(struct sim *sim, const struct node *node, const struct dentry *name)
{
    const struct node *old = name->node;
    if (old && old->directory && !old->directory->listing)
        link_list(sim, name->node);
    return !old || (old != node && !node->directory == !old->directory &&
                    (!old->directory || (old->directory->listing && tree_is_empty(old))));
}

static void rename_path(struct sim *sim, struct path old_path, struct path path)
{
    struct dentry *from = resolve(sim, old_path.text), *to = resolve(sim, path.text);
    if (!from || !to || !from->node || !can_replace(sim, from->node, to) ||
        tree_contains(from->node, to->parent))
        return;
    for (const struct dentry *at = NULL;
         from->node->directory && (at = tree_walk(from->node, at, true));)
        if (tree_depth(at->parent) > 4)
            return;
    sim_say(sim, "user: renames %s to %s", old_path.text, path.text);
    const struct author author = new_author(sim);
    /* A file that is being written has no old content any more. */
    if (edit_renames_revision_alone(from, to))
        displace(sim, from, false);
    displace(sim, to, false);
    disown_editors(sim, old_path.text);
    disown_editors(sim, path.text);
    edit_rename(from, to, &author);
}

static void change_name(struct sim *sim, struct path path, uint64_t choice)
{
    struct dentry *name = resolve(sim, path.text);
    const struct author author = new_author(sim);
    struct node *node = name ? name->node : NULL;
    if (!name)
        return;
    sim_say(sim, "user: change %d to %s", (int)choice, path.text);
    if (!node && choice == 0) {
        edit_symlink(name, "x", &author);
    } else if (!node) {
        const struct dentry *other = resolve(sim, sim_any_file(sim).text);
        if (is_regular(other) && choice < 3 && edit_link(other->node, name, &author) == 0)
            disown_editors(sim, path.text);
    } else if (choice < 3 && !node->directory) {
        displace(sim, name, false);
        disown_editors(sim, path.text);
        edit_unlink(name, &author);
    } else if (choice == 3 && node->type != FILE_SYMLINK) {
        edit_chmod(node, node->mode ^ 0010, &author);
    } else if (choice == 4 && is_regular(name)) {
        oracle_carry_version(sim, node->mtime, sim->now);
        edit_touch(node, sim->now, &author);
    }
}

static void change_directory(struct sim *sim, struct path path)
{
    struct dentry *name = resolve(sim, path.text);
    const struct author author = new_author(sim);
    if (!name || (name->node && (!name->node->directory || !name->node->directory->listing ||
                                 !tree_is_empty(name->node))))
        return;
    sim_say(sim, "user: %s %s", name->node ? "rmdir" : "mkdir", path.text);
    if (name->node)
        edit_rmdir(name, &author);
    else
        edit_mkdir(name, 0755, &author);
}

static void use_lock(struct sim *sim)
{
    struct user *user = sim->user;
    const struct author author = new_author(sim);
    struct dentry *name = user->awaits_lock ? NULL : resolve(sim, "x.lock");
    sim_say(sim, "user: %s a lock", user->awaits_lock ? "gives up" : "asks for");
    if (user->awaits_lock)
        barrier_end(laptop_model(sim), &user->barrier, false);
    user->barrier = (struct barrier){0};
    user->awaits_lock =
        name && !name->node && barrier_start(&user->barrier, name, 0644, &author) == 0;
}

static void append(struct sim *sim, struct path path)
{
    struct dentry *name = resolve(sim, path.text);
    const struct author author = new_author(sim);
    if (!name || (name->node && name->node->size > TEXT_LIMIT))
        return;
    const struct text line = {1, {oracle_token(sim, FATE_LOCAL)}};
    sim_say(sim, "user: appends line %u to %s", line.lines[0], path.text);
    write_file(sim, name, REVISION_APPEND, &line, &author);
}

static void write_a_line(struct sim *sim, struct path path)
{
    const struct dentry *name = resolve(sim, path.text);
    const struct author author = new_author(sim);
    struct text old, *body = is_regular(name) && revision_end_append(name->node) == 0
                                 ? begin_ranged(sim, name->node, &author)
                                 : NULL;
    if (!body)
        return;
    const bool is_here = laptop_read(name->node, &old);
    const struct text line = {1, {oracle_token(sim, FATE_LOCAL)}};
    body->lines[sim_roll(sim, body->count)] = line.lines[0];
    if (is_here)
        oracle_discard_under(sim, &old, body);
    sim_say(sim, "user: writes line %u into %s", line.lines[0], path.text);
    note_write(sim, name->node);
    end(sim, name->node, &line);
}

static void change_something(struct sim *sim, uint64_t choice)
{
    struct user *user = sim->user;
    const struct path file = sim_any_file(sim);
    if (sim->has_ranges && choice % 4 == 0) {
        write_a_line(sim, file);
    } else if (choice < 30) {
        use_editor(sim, &user->editors[sim_roll(sim, PROGRAMS)]);
    } else if (choice < 38) {
        const struct author author = new_author(sim);
        const struct text text = oracle_text(sim, FATE_LOCAL);
        save(sim, file.text, &text, &author, false);
    } else if (choice < 44) {
        append(sim, file);
    } else if (choice < 56) {
        use_handle(sim, &user->handles[sim_roll(sim, HANDLES)]);
    } else if (choice < 61) {
        rename_path(sim, file, sim_any_file(sim));
    } else if (choice < 63) {
        const struct path directory = sim_any_directory(sim);
        rename_path(sim, directory, sim_any_directory(sim));
    } else if (choice < 72) {
        change_name(sim, file, sim_roll(sim, 5));
    } else if (choice < 76) {
        change_directory(sim, sim_any_directory(sim));
    } else {
        use_lock(sim);
    }
}

void user_step(struct sim *sim)
{
    const uint64_t choice = sim_roll(sim, 100);
    if (choice < 78) {
        laptop_forget_leases(sim);
        change_something(sim, choice);
    } else if (choice < 90) {
        const struct path file = sim_any_file(sim);
        read_file(sim, file.text, new_author(sim).program, &(struct text){0});
    } else {
        for (int i = 0; i < 3; i++) {
            const struct dentry *name = resolve(sim, sim_any_file(sim).text);
            if (name && name->node)
                laptop_lease(sim, name);
        }
    }
    remote_tidy(laptop_model(sim));
}
