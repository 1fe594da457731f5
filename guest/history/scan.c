#include "guest/history/scan.h"

#include "core/base/clock.h"
#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/text.h"
#include "core/files/messages.h"
#include "guest/files/call.h"
#include "guest/files/look.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { RULES_SIZE_MAX = 1 << 20, CONTENT_KEPT = 1 << 20, MS = 1000000 };

/* One look at one path. */
struct visit {
    struct scan *scan;
    const struct dirty_path *dirty_path;
    struct list *queue; /* for what is under it */
    struct known *parent;
    struct known *known; /* may be NULL */
    struct capture before;
    struct file_entry entry;
};

static bool is_early(const struct capture *capture)
{
    return capture_is_omitted_as(capture, OMISSION_EARLY);
}

static struct known *report(const struct visit *visit, const char *path, struct capture after,
                            uint64_t stamp, bool is_change)
{
    struct baseline *baseline = &visit->scan->ledger->baseline;
    const struct known *known = baseline_find(baseline, path);
    const struct finding finding = {.path = path,
                                    .before = known ? known->capture : (struct capture){0},
                                    .after = after,
                                    .stamp = stamp,
                                    .is_change = is_change && *path,
                                    .first = visit->dirty_path->first,
                                    .last = visit->dirty_path->last};
    if (is_change || !capture_equals(&finding.before, &after) || (known && known->stamp != stamp))
        authors_take(visit->scan->authors, &finding);
    return baseline_set(baseline, path, &after, stamp);
}

static void report_children_gone(const struct visit *visit)
{
    for (struct known *known = visit->known; known && visit->known->children.last;) {
        while (known->children.last)
            known = CONTAINER_OF(known->children.last, struct known, sibling);
        struct known *parent = known->parent;
        report(visit, known->path, (struct capture){0}, 0, true);
        known = parent;
    }
}

static struct dirty_path *mark_below(const struct visit *visit, const char *path)
{
    struct dirty_path *dirty_path =
        dirty_paths_add(visit->scan->dirty_paths, path, visit->queue, visit->dirty_path->first,
                        visit->dirty_path->last);
    dirty_path->is_deep = true;
    return dirty_path;
}

/* ---- Rules for ignoring */

static bool append_rules(const struct scan *scan, const char *directory, const char *name,
                         struct buf *rules)
{
    char *path = path_join(directory, name);
    int fd = -1;
    if (look_open(scan->root, path, &fd) == 0 && file_read_fd(fd, RULES_SIZE_MAX, rules, NULL) == 0)
        buf_append_byte(rules, '\n');
    free(path);
    const bool is_there = fd >= 0;
    file_close(&fd);
    return is_there;
}

/* Returns whether they have changed. */
static bool load_rules(const struct scan *scan, struct known *directory)
{
    struct buf rules = {0};
    char *git = path_join(directory->path, ".git");
    const bool is_repository = faccessat(scan->root, git, F_OK, 0) == 0;
    if (is_repository)
        append_rules(scan, git, "info/exclude", &rules);
    append_rules(scan, directory->path, ".gitignore", &rules);
    free(git);
    char *text = rules.length > 0 ? buf_take(&rules) : NULL;
    const bool differs =
        !text_equals(text, directory->rules) || is_repository != directory->is_repository;
    free(directory->rules);
    directory->rules = text;
    directory->is_repository = is_repository;
    buf_free(&rules);
    return differs;
}

static void follow_rules(const struct visit *visit)
{
    const struct known *top = visit->parent;
    if (!load_rules(visit->scan, visit->parent))
        return;
    for (const struct known *known = top; (known = baseline_next(known, top));) {
        const bool was_ignored = capture_is_omitted_as(&known->capture, OMISSION_IGNORED);
        if ((was_ignored || known->capture.type == CAPTURE_DIRECTORY) &&
            was_ignored != baseline_ignores(known->parent, known->path))
            mark_below(visit, known->path);
    }
}

/* ---- Directories */

/* Directories go first, so that the whole tree is watched and measured before much is stored. */
static void add_to_baseline(const struct visit *visit, const char *path, struct file_entry entry)
{
    report(visit, path, capture_omitted(OMISSION_EARLY), 0, false);
    struct dirty_path *dirty_path = mark_below(visit, path);
    if (entry.type == FILE_DIRECTORY)
        dirty_paths_put_first(dirty_path);
    else if (entry.size <= CAPTURE_SIZE_MAX)
        visit->scan->bytes_seen += entry.size;
}

static void list_directory(const struct visit *visit, struct known *known, bool is_new_to_baseline)
{
    struct scan *scan = visit->scan;
    if (dirty_paths_watch(scan->dirty_paths, known->path) == -ENOSPC)
        error_format(&scan->problem, E2BIG,
                     "the tree has more directories than half of fs.inotify.max_user_watches "
                     "allows; raise that, or put large directories into .gitignore");
    load_rules(scan, known);
    LIST_EACH (child, &known->children, struct known, sibling)
        mark_below(visit, child->path);
    const int fd =
        openat(scan->root, call_at(known->path), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    /* Without a stamp it is listed again when its mode changes. */
    known->stamp = listing != NULL;
    if (!listing)
        return;
    for (const struct dirent *entry = readdir(listing); entry; entry = readdir(listing)) {
        char *path = path_join(known->path, entry->d_name);
        const bool counts =
            path_check(path, strlen(path), NULL) == 0 && !dirty_paths_is_temporary(entry->d_name);
        if (counts && is_new_to_baseline)
            add_to_baseline(visit, path, look_at_place((struct place){fd, entry->d_name}));
        else if (counts && entry->d_type == DT_DIR)
            dirty_paths_put_first(mark_below(visit, path));
        else if (counts)
            mark_below(visit, path);
        free(path);
    }
    closedir(listing);
}

static void visit_directory(const struct visit *visit)
{
    const struct capture after = {.type = CAPTURE_DIRECTORY, .mode = visit->entry.mode};
    const bool is_new_to_baseline =
        is_early(&visit->before) || capture_is_omitted_as(&visit->before, OMISSION_IGNORED);
    const bool is_listed = visit->before.type == CAPTURE_DIRECTORY && visit->known->stamp &&
                           visit->known->inode == visit->entry.inode && !visit->dirty_path->is_deep;
    struct known *known = report(visit, visit->dirty_path->path, after, 1,
                                 !is_new_to_baseline && !capture_equals(&visit->before, &after));
    known->inode = visit->entry.inode;
    if (is_listed)
        return;
    list_directory(visit, known, is_new_to_baseline);
    /* What was not watched has sent no events, so the lull may be none. */
    const int64_t age_ms = clock_wall_ms() - visit->entry.ctime / MS;
    struct dirty_paths *dirty_paths = visit->scan->dirty_paths;
    if (age_ms >= 0)
        dirty_paths->last_event_at = LARGER(dirty_paths->last_event_at, clock_ms() - age_ms);
}

static void visit_omitted_directory(const struct visit *visit, enum omission omission)
{
    const struct dirty_path *dirty_path = visit->dirty_path;
    const struct capture after = capture_omitted(omission);
    if (visit->before.type == CAPTURE_DIRECTORY || is_early(&visit->before))
        report(visit, dirty_path->path, after, 0, false);
    if (dirty_path->is_written || (!visit->known || capture_has_content(&visit->before)))
        report(visit, dirty_path->path, after, 0, true);
    if (dirty_path->is_deep || !capture_equals(&visit->before, &after))
        dirty_paths_watch_omitted(visit->scan->dirty_paths, dirty_path->path);
}

/* ---- Files */

static struct capture store(const struct visit *visit, enum capture_type type)
{
    struct scan *scan = visit->scan;
    const struct capture capture = capture_of(type, visit->entry.mode, &scan->content);
    if (blobs_have(scan->ledger->blobs, &capture))
        return capture;
    const int result = scan->admits(scan->context, capture.size)
                           ? blobs_put(scan->ledger->blobs, &capture, &scan->content)
                           : -ENOSPC;
    if (result == -ENOSPC || result == -EDQUOT)
        error_format(&scan->problem, ENOSPC, "the sandbox's disk is short of room; free some");
    else if (result < 0)
        error_format(&scan->problem, result, "cannot store a file: %s", strerror(-result));
    return capture;
}

static struct capture read_symlink(const struct visit *visit)
{
    struct scan *scan = visit->scan;
    struct file_entry entry = look_at(scan->root, visit->dirty_path->path);
    buf_truncate(&scan->content, 0);
    buf_append_text(&scan->content, entry.target ? entry.target : "");
    message_free_entry(&entry);
    return scan->content.length > 0 ? store(visit, CAPTURE_SYMLINK) : visit->before;
}

static struct capture read_file(struct visit *visit)
{
    struct scan *scan = visit->scan;
    const int result = look_read_whole(scan->root, visit->dirty_path->path, CAPTURE_SIZE_MAX + 1,
                                       &visit->entry, &scan->content);
    if (result == 0)
        return store(visit, CAPTURE_FILE);
    if (result == -EFBIG)
        return capture_omitted(OMISSION_LARGE);
    /* It has just become something else, and an event says so. */
    if (result == -ENOENT || result == -EINVAL || result == -ENOTDIR || result == -ELOOP)
        return visit->before;
    /* chmod alone may have locked its owner out. */
    struct capture same = visit->before;
    same.mode = visit->entry.mode;
    return same.type == CAPTURE_FILE && same.size == visit->entry.size &&
                   visit->known->inode == visit->entry.inode &&
                   visit->known->mtime == visit->entry.mtime
               ? same
               : capture_omitted(OMISSION_UNREADABLE);
}

static void note_other_names(struct scan *scan, const struct visit *visit)
{
    if (visit->entry.links < 2 || !visit->dirty_path->is_written)
        return;
    scan->linked = scan->linked ? scan->linked : map_new();
    map_put(scan->linked, &visit->entry.inode, sizeof visit->entry.inode, scan);
    scan->linked_at = visit->dirty_path->last;
}

static void visit_file(struct visit *visit)
{
    struct scan *scan = visit->scan;
    const bool has_same_stamp = visit->known && visit->known->stamp == visit->entry.stamp;
    struct capture after = capture_omitted(OMISSION_SPECIAL);
    if (has_same_stamp && !visit->dirty_path->is_written)
        after = visit->before;
    else if (visit->entry.type == FILE_REGULAR)
        after = read_file(visit);
    else if (visit->entry.type == FILE_SYMLINK)
        after = read_symlink(visit);
    if (scan->content.capacity > CONTENT_KEPT)
        buf_free(&scan->content);
    if (after.type == CAPTURE_DIRECTORY || scan->problem.code)
        return;

    bool is_change = !capture_equals(&visit->before, &after) ||
                     (capture_is_omitted_as(&after, OMISSION_LARGE) && !has_same_stamp);
    if (is_early(&visit->before))
        is_change = visit->dirty_path->is_written ||
                    (scan->baseline_since && visit->entry.ctime > scan->baseline_since);
    report_children_gone(visit);
    struct known *known =
        report(visit, visit->dirty_path->path, after, visit->entry.stamp, is_change);
    if (known) {
        known->inode = visit->entry.inode;
        known->mtime = visit->entry.mtime;
    }
    note_other_names(scan, visit);
}

/* ---- Any path */

static void visit_absent(const struct visit *visit)
{
    report_children_gone(visit);
    if (visit->known)
        report(visit, visit->dirty_path->path, (struct capture){0}, 0,
               !is_early(&visit->before) || visit->dirty_path->is_written);
}

static void reopen_root(struct scan *scan)
{
    file_close(&scan->root);
    scan->root = open(scan->dirty_paths->root, O_PATH | O_DIRECTORY | O_CLOEXEC);
}

static void check_limits(struct scan *scan)
{
    const struct baseline *baseline = &scan->ledger->baseline;
    if (map_count(baseline->by_path) > SCAN_ENTRIES_MAX ||
        LARGER(baseline->bytes, scan->bytes_seen) > (uint64_t)SCAN_GIB_MAX << 30)
        error_format(&scan->problem, E2BIG,
                     "the tree has more than %d files or %d GiB; put large directories into "
                     ".gitignore",
                     SCAN_ENTRIES_MAX, SCAN_GIB_MAX);
}

/* What lies in a directory that is not recorded is news of that directory. */
static struct known *find_parent(struct scan *scan, const struct dirty_path *dirty_path,
                                 struct list *queue)
{
    char *path = path_parent(dirty_path->path);
    struct known *parent = baseline_find(&scan->ledger->baseline, path);
    if (!parent || parent->capture.type != CAPTURE_DIRECTORY) {
        dirty_paths_add(scan->dirty_paths, path, queue, dirty_path->first, dirty_path->last)
            ->is_written |= dirty_path->is_written;
        parent = NULL;
    }
    free(path);
    return parent;
}

static void visit_path(struct scan *scan, const struct dirty_path *dirty_path, struct list *queue)
{
    const char *path = dirty_path->path, *name = path_name(path);
    struct visit visit = {.scan = scan, .dirty_path = dirty_path, .queue = queue};
    if (dirty_paths_is_temporary(name))
        return;
    if (!*path)
        reopen_root(scan);
    else if (!(visit.parent = find_parent(scan, dirty_path, queue)))
        return;
    visit.known = baseline_find(&scan->ledger->baseline, path);
    visit.before = visit.known ? visit.known->capture : (struct capture){0};
    if (text_equals(name, ".gitignore") || text_equals(name, ".git"))
        follow_rules(&visit);

    struct stat status;
    if (fstatat(scan->root, call_at(path), &status, AT_SYMLINK_NOFOLLOW) < 0) {
        if (errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EBADF)
            visit_absent(&visit);
        return;
    }
    visit.entry = look_describe(&status);
    if (text_equals(name, ".git"))
        visit_omitted_directory(&visit, OMISSION_GIT);
    else if (visit.entry.type != FILE_DIRECTORY)
        visit_file(&visit);
    else if (baseline_ignores(visit.parent, path))
        visit_omitted_directory(&visit, OMISSION_IGNORED);
    else
        visit_directory(&visit);
    check_limits(scan);
}

static void visit_dirty(struct scan *scan, const char *path, struct list *queue)
{
    struct dirty_path *dirty_path = dirty_paths_take(scan->dirty_paths, path);
    if (dirty_path && !scan->problem.code)
        visit_path(scan, dirty_path, queue);
    free(dirty_path);
}

static bool visit_next(struct scan *scan, struct list *queue)
{
    const struct dirty_path *next = LIST_ITEM(queue->first, struct dirty_path, link);
    if (next)
        visit_dirty(scan, next->path, queue);
    return next != NULL;
}

/* A write through one name of a file is no event for its others. */
static bool mark_other_names(struct scan *scan)
{
    if (!scan->linked)
        return false;
    const struct known *root = baseline_find(&scan->ledger->baseline, "");
    for (const struct known *known = root; known; known = baseline_next(known, root)) {
        if (map_get(scan->linked, &known->inode, sizeof known->inode))
            dirty_paths_add(scan->dirty_paths, known->path, &scan->dirty_paths->running,
                            scan->linked_at, scan->linked_at);
    }
    map_free(scan->linked, NULL);
    scan->linked = NULL;
    return true;
}

bool scan_advance(struct scan *scan)
{
    if (visit_next(scan, &scan->dirty_paths->running) || mark_other_names(scan) ||
        dirty_paths_watch_more(scan->dirty_paths))
        return true;
    scan->baseline_since = 0;
    scan->bytes_seen = 0;
    return false;
}

static void mark_root(struct scan *scan)
{
    const int64_t now = clock_ms();
    dirty_paths_add(scan->dirty_paths, "", &scan->dirty_paths->running, now, now)->is_deep = true;
}

void scan_start(struct scan *scan)
{
    const bool is_first = is_early(&baseline_find(&scan->ledger->baseline, "")->capture);
    scan->problem = (struct error){0};
    scan->baseline_since = is_first ? (clock_wall_ms() + 1) * MS : 0;
    scan->bytes_seen = 0;
    mark_root(scan);
}

void scan_check_root(struct scan *scan)
{
    struct stat now, then;
    if (stat(scan->dirty_paths->root, &now) == 0 &&
        (fstat(scan->root, &then) < 0 || now.st_ino != then.st_ino || now.st_dev != then.st_dev))
        mark_root(scan);
}

void scan_path(struct scan *scan, const char *path, bool is_deep)
{
    struct dirty_paths *dirty_paths = scan->dirty_paths;
    const int64_t now = clock_ms();
    for (const char *end = path; end; end = *end ? strchr(end + 1, '/') : NULL) {
        char *above = mem_copy(path, (size_t)(end - path));
        if (!baseline_find(&scan->ledger->baseline, above))
            dirty_paths_add(dirty_paths, above, NULL, now, now);
        visit_dirty(scan, above, &dirty_paths->running);
        const struct known *known = baseline_find(&scan->ledger->baseline, above);
        free(above);
        if (!known || known->capture.type != CAPTURE_DIRECTORY)
            return;
    }
    /* One that has been waiting keeps its time, which says whose it is. */
    struct dirty_path *dirty_path = map_get_text(dirty_paths->by_path, path);
    dirty_path = dirty_path ? dirty_path : dirty_paths_add(dirty_paths, path, NULL, now, now);
    dirty_path->is_deep |= is_deep;
    struct list own = {0};
    visit_dirty(scan, path, is_deep ? &own : &dirty_paths->running);
    while (visit_next(scan, &own))
        continue;
}

void scan_free(struct scan *scan)
{
    file_close(&scan->root);
    if (scan->linked)
        map_free(scan->linked, NULL);
    buf_free(&scan->content);
}
