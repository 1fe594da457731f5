/* The sandbox's files, its inotify, and an agent at work in it. */
#include "tests/sim/sim.h"

#include "core/base/map.h"
#include "core/base/path.h"
#include "core/base/text.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

struct sandbox *sandbox_new(void)
{
    struct sandbox *sandbox = MEM_NEW(struct sandbox);
    struct inode *root = MEM_NEW(struct inode);
    *root = (struct inode){.type = FILE_DIRECTORY, .mode = 0755, .links = 1, .number = 1};
    sandbox->entries[sandbox->count++].inode = root;
    sandbox->last_number = 1;
    sandbox->receipts = map_new();
    sandbox->floors = map_new();
    sandbox->kept = map_new();
    return sandbox;
}

void sandbox_free(struct sandbox *sandbox)
{
    for (size_t i = 0; i < sandbox->count; i++)
        if (--sandbox->entries[i].inode->links == 0)
            free(sandbox->entries[i].inode);
    map_free(sandbox->receipts, free);
    map_free(sandbox->floors, free);
    map_free(sandbox->kept, free);
    free(sandbox);
}

struct entry *sandbox_find(struct sandbox *sandbox, const char *path)
{
    for (size_t i = 0; i < sandbox->count; i++)
        if (strcmp(sandbox->entries[i].path.text, path) == 0)
            return &sandbox->entries[i];
    return NULL;
}

static struct path parent_of(const char *path)
{
    struct path parent = sim_path(path);
    char *slash = strrchr(parent.text, '/');
    *(slash ? slash : parent.text) = '\0';
    return parent;
}

/* The endpoints give times in seconds, and know nothing of inodes. */
struct file_entry sandbox_describe(const struct sim *sim, const char *path)
{
    const struct entry *found = sandbox_find(sim->sandbox, path);
    if (!found)
        return (struct file_entry){0};
    const struct inode *inode = found->inode;
    struct file_entry entry = {
        .type = inode->type,
        .mode = inode->mode,
        .links = inode->links,
        .size = inode->type == FILE_SYMLINK ? 1 : inode->text.count * sizeof(uint32_t),
        .mtime = inode->mtime,
        .ctime = inode->ctime,
        .inode = inode->number,
        .target = inode->type == FILE_SYMLINK ? "x" : NULL,
    };
    if (!sim->has_guest) {
        entry.ctime = entry.mtime -= entry.mtime % FILE_SECOND;
        entry.inode = XXH3_64bits(path, strlen(path));
        entry.links = entry.coarse = true;
    }
    const uint64_t marks[] = {entry.inode, entry.size, entry.mtime, entry.ctime};
    entry.stamp = XXH3_64bits(marks, sizeof marks) | 1;
    entry.inode *= sim->has_guest;
    return entry;
}

int sandbox_check_parent(struct sandbox *sandbox, const char *path)
{
    const struct path parent = parent_of(path);
    const struct entry *found = sandbox_find(sandbox, parent.text);
    if (!found)
        return sandbox_check_parent(sandbox, parent.text) == ENOTDIR ? ENOTDIR : ENOENT;
    if (found->inode->type != FILE_DIRECTORY)
        return ENOTDIR;
    return sandbox->count + 4 > COUNT_OF(sandbox->entries) ? EDQUOT : 0;
}

/* As guest/files/changes.c gathers them: each path once, and a move's old name after its new. */
static struct notice *notice(struct sandbox *sandbox, const char *path, bool goes_last)
{
    if (!sandbox_find(sandbox, parent_of(path).text)->is_watched)
        return NULL;
    size_t at = 0;
    while (at < sandbox->notice_count && strcmp(sandbox->notices[at].path.text, path) != 0)
        at++;
    if (at == sandbox->notice_count)
        sandbox->notices[sandbox->notice_count++] = (struct notice){.path = sim_path(path)};
    const struct notice found = sandbox->notices[at];
    for (; goes_last && at + 1 < sandbox->notice_count; at++)
        sandbox->notices[at] = sandbox->notices[at + 1];
    sandbox->notices[at] = found;
    return &sandbox->notices[at];
}

static struct notice *notice_name(struct sandbox *sandbox, const char *path, bool goes_last)
{
    struct notice *noted = notice(sandbox, path, goes_last);
    if (noted)
        noted->moved_from.text[0] = '\0';
    return noted;
}

void sandbox_touch(struct sim *sim, struct inode *inode, bool written)
{
    struct sandbox *sandbox = sim->sandbox;
    inode->ctime = ++sim->now;
    if (written)
        oracle_note_version(sim, inode->mtime, &inode->text);
    for (size_t i = 1; i < sandbox->count; i++) {
        struct notice *noted = sandbox->entries[i].inode == inode
                                   ? notice(sandbox, sandbox->entries[i].path.text, false)
                                   : NULL;
        if (noted)
            noted->written |= written;
    }
}

struct inode *sandbox_add(struct sim *sim, const char *path, enum file_type type,
                          struct inode *inode)
{
    struct sandbox *sandbox = sim->sandbox;
    if (!inode) {
        inode = MEM_NEW(struct inode);
        *inode = (struct inode){.type = type, .mode = type == FILE_REGULAR ? 0644 : 0777};
        inode->number = sandbox->freed_number ? sandbox->freed_number : ++sandbox->last_number;
        inode->mtime = sim->now;
        sandbox->freed_number = 0;
    }
    inode->links++;
    inode->ctime = ++sim->now;
    sandbox->entries[sandbox->count++] = (struct entry){sim_path(path), inode, false};
    notice_name(sandbox, path, false);
    return inode;
}

/*
 * Without a watch on its parent, a directory's own tells that it has gone. Without either, the
 * guest learns of it from those below.
 */
static void end_watches(struct sandbox *sandbox, const char *path)
{
    const bool is_seen = sandbox_find(sandbox, path)->is_watched ||
                         sandbox_find(sandbox, parent_of(path).text)->is_watched;
    for (size_t i = 1; i < sandbox->count; i++) {
        struct entry *entry = &sandbox->entries[i];
        if (!entry->is_watched || !path_below(path, entry->path.text))
            continue;
        entry->is_watched = false;
        if (is_seen && strcmp(entry->path.text, path) != 0)
            continue;
        struct entry *parent = sandbox_find(sandbox, parent_of(entry->path.text).text);
        const bool was_watched = parent->is_watched;
        parent->is_watched = true;
        notice(sandbox, entry->path.text, false)->lost_watch = true;
        parent->is_watched = was_watched;
    }
}

void sandbox_remove(struct sim *sim, const char *path)
{
    struct sandbox *sandbox = sim->sandbox;
    struct entry *entry = sandbox_find(sandbox, path);
    notice_name(sandbox, path, false);
    end_watches(sandbox, path);
    entry->inode->ctime = ++sim->now;
    if (--entry->inode->links == 0) {
        sandbox->freed_number = entry->inode->number;
        free(entry->inode);
    }
    *entry = sandbox->entries[--sandbox->count];
}

bool sandbox_is_empty(const struct sandbox *sandbox, const char *path)
{
    for (size_t i = 1; i < sandbox->count; i++) {
        const char *below = path_below(path, sandbox->entries[i].path.text);
        if (below && *below)
            return false;
    }
    return true;
}

int sandbox_check_rename(struct sandbox *sandbox, const char *from, const char *to)
{
    const struct entry *source = sandbox_find(sandbox, from), *target = sandbox_find(sandbox, to);
    const int refusal = source ? sandbox_check_parent(sandbox, to) : ENOENT;
    if (refusal || path_below(from, to))
        return refusal ? refusal : EINVAL;
    for (size_t i = 1; i < sandbox->count; i++) {
        const char *below = path_below(from, sandbox->entries[i].path.text);
        if (below && strlen(to) + strlen(below) > PATH_SIZE / 2)
            return ELOOP;
    }
    const bool is_directory = source->inode->type == FILE_DIRECTORY;
    if (target && is_directory != (target->inode->type == FILE_DIRECTORY))
        return is_directory ? ENOTDIR : EISDIR;
    return target && !sandbox_is_empty(sandbox, to) ? ENOTEMPTY : 0;
}

void sandbox_rename(struct sim *sim, const char *from, const char *to)
{
    struct sandbox *sandbox = sim->sandbox;
    struct inode *inode = sandbox_find(sandbox, from)->inode;
    if (sandbox_find(sandbox, to) && sandbox_find(sandbox, to)->inode == inode)
        return;
    if (sandbox_find(sandbox, to))
        sandbox_remove(sim, to);
    end_watches(sandbox, from);
    for (size_t i = 1; i < sandbox->count; i++) {
        const char *below = path_below(from, sandbox->entries[i].path.text);
        char *moved = below ? path_join(to, below) : NULL;
        if (moved)
            sandbox->entries[i].path = sim_path(moved);
        free(moved);
    }
    inode->ctime = ++sim->now;
    const bool is_paired = notice_name(sandbox, to, false);
    const struct notice *old = notice_name(sandbox, from, true);
    if (is_paired && old) {
        const bool written = old->written;
        struct notice *arrival = notice(sandbox, to, false);
        arrival->moved_from = sim_path(from);
        arrival->written |= written;
    }
}

/* ---- The agent */

static struct inode *regular_at(struct sim *sim, const char *path)
{
    const struct entry *entry = sandbox_find(sim->sandbox, path);
    return entry && entry->inode->type == FILE_REGULAR ? entry->inode : NULL;
}

static void discard(struct sim *sim, const struct text *old, const struct text *new)
{
    for (uint32_t i = 0; i < old->count; i++)
        if (!text_has(new, old->lines[i]))
            oracle_mark(sim, &(struct text){1, {old->lines[i]}}, FATE_DISCARDED);
}

/* The user has renamed it over another file, so it is that file's save by now. */
static bool is_saved_elsewhere(struct sim *sim, const char *path)
{
    LIST_EACH (change, &laptop_model(sim)->pending->changes, struct change, link) {
        const struct record *record = &change->record;
        if (record->operation.kind == FILE_RENAME && record->stage == RECORD_TO_SEND &&
            record->saved.ours && strcmp(record->operation.other, path) == 0 &&
            text_ends_with(path, ".new"))
            return true;
    }
    return false;
}

static void remove_tree(struct sim *sim, const char *path)
{
    struct sandbox *sandbox = sim->sandbox;
    for (size_t i = 1; i < sandbox->count; i++) {
        const struct path inner = sandbox->entries[i].path;
        const char *below = path_below(path, inner.text);
        if (below && *below && !strchr(below, '/')) {
            remove_tree(sim, inner.text);
            i = 0;
        }
    }
    const struct text *text = &sandbox_find(sandbox, path)->inode->text;
    oracle_mark(sim, text, is_saved_elsewhere(sim, path) ? FATE_ORPHANED : FATE_DISCARDED);
    sandbox_remove(sim, path);
}

static void write_text(struct sim *sim, const char *path, struct text text)
{
    struct inode *inode = regular_at(sim, path);
    if (sandbox_check_parent(sim->sandbox, path) || (!inode && sandbox_find(sim->sandbox, path)))
        return;
    const bool replaces = inode && sim_roll(sim, 2);
    sim_say(sim, "sandbox: %s %s: %u %u %u %u, %u lines", replaces ? "replaces" : "writes", path,
            text.lines[0], text.lines[1], text.lines[2], text.lines[3], text.count);
    oracle_mark(sim, &text, FATE_PROMISED);
    if (inode)
        discard(sim, &inode->text, &text);
    if (replaces) {
        sandbox_remove(sim, path);
        sim->sandbox->freed_number = 0;
    }
    if (replaces || !inode)
        inode = sandbox_add(sim, path, FILE_REGULAR, NULL);
    inode->text = text;
    inode->mtime = sim->now;
    sandbox_touch(sim, inode, !replaces);
    oracle_note_version(sim, inode->mtime, &text);
}

static void edit(struct sim *sim, const char *path, bool appends)
{
    const struct inode *inode = regular_at(sim, path);
    struct text text = inode ? inode->text : oracle_text(sim, 0);
    if (appends && text.count < TEXT_LIMIT / 2)
        text.lines[text.count++] = oracle_token(sim, 0);
    else if (text.count > 0)
        text.lines[sim_roll(sim, SMALLER(text.count, (uint32_t)LINES))] = oracle_token(sim, 0);
    write_text(sim, path, text);
}

static void rename_entry(struct sim *sim, const char *from, const char *to)
{
    if (sandbox_check_rename(sim->sandbox, from, to))
        return;
    sim_say(sim, "sandbox: renames %s to %s", from, to);
    const struct entry *target = sandbox_find(sim->sandbox, to);
    if (target)
        oracle_mark(sim, &target->inode->text, FATE_DISCARDED);
    sandbox_rename(sim, from, to);
}

static void make_entry(struct sim *sim, const char *path, enum file_type type, struct inode *inode)
{
    if (sandbox_check_parent(sim->sandbox, path) || sandbox_find(sim->sandbox, path))
        return;
    sim_say(sim, "sandbox: makes %s, of type %d%s", path, type, inode ? ", as a link" : "");
    sandbox_add(sim, path, type, inode);
}

static void change_file(struct sim *sim, const char *path, struct inode *inode)
{
    const uint64_t choice = sim_roll(sim, 5);
    sim_say(sim, "sandbox: %s %s",
            (const char *[]){"chmods", "opens or closes", "reads", "reads", "links"}[choice], path);
    if (choice == 0) {
        inode->mode ^= 0100;
        sandbox_touch(sim, inode, false);
    } else if (choice == 1) {
        inode->is_open = !inode->is_open;
    } else if (choice < 4) {
        sim->sandbox->stale = inode->text;
        sim->sandbox->stale_path = sim_path(path);
    } else if (sim->has_guest) {
        make_entry(sim, sim_any_file(sim).text, FILE_REGULAR, inode);
    }
}

void sandbox_step(struct sim *sim)
{
    struct sandbox *sandbox = sim->sandbox;
    const struct path file = sim_any_file(sim), directory = sim_any_directory(sim);
    const uint64_t choice = sim_roll(sim, 100);
    const char *doomed = choice < 65 ? file.text : directory.text;
    if (choice < 50) {
        edit(sim, file.text, choice < 10);
    } else if (choice < 55 && sandbox->stale.count > 0) {
        write_text(sim, sandbox->stale_path.text, sandbox->stale);
    } else if (choice < 60) {
        rename_entry(sim, file.text, sim_any_file(sim).text);
    } else if (choice < 67 && sandbox_find(sandbox, doomed)) {
        sim_say(sim, "sandbox: removes %s", doomed);
        remove_tree(sim, doomed);
    } else if (choice < 70) {
        rename_entry(sim, directory.text, sim_any_directory(sim).text);
    } else if (choice < 80) {
        make_entry(sim, choice == 70 ? file.text : directory.text, FILE_DIRECTORY, NULL);
    } else if (choice < 82) {
        make_entry(sim, file.text, FILE_SYMLINK, NULL);
    } else if (regular_at(sim, file.text)) {
        change_file(sim, file.text, regular_at(sim, file.text));
    }
}
