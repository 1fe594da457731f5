/* The model's host: a disk that can fill up and lose what was not synced, and the kernel's cache.
 */
#include "tests/sim/sim.h"

#include "core/base/map.h"
#include "core/base/strings.h"
#include "fs/model/check.h"
#include "fs/model/history.h"
#include "fs/model/restore.h"
#include "fs/model/revision.h"
#include "fs/model/settle.h"
#include "fs/model/stored.h"

#include <string.h>
#include <xxhash.h>

enum { LEASE_LIMIT = 8 };

/* One write to the database: of a record, or with `path` of a history. Empty bytes delete. */
struct logged {
    int64_t row;
    char *path;
    struct buf bytes;
    bool ends_transaction;
};

struct body {
    struct text text;
    bool is_synced;
    bool is_labelled;
};

struct lease {
    struct node *directory; /* both looked up */
    struct node *node;
    struct path name;
};

struct laptop {
    struct model model;
    struct sim *sim;
    struct logged *log;
    size_t log_count;
    size_t log_capacity;
    size_t log_synced;
    uint64_t synced_number;
    int64_t last_row;
    uint64_t last_name; /* of a body or a journal */
    uint64_t last_at_power_cut;
    struct map *bodies;
    struct map *versions; /* by hash, in the cache */
    struct map *saves;
    struct buf snapshot;
    bool is_full;
    struct lease leases[LEASE_LIMIT];
};

static struct laptop *laptop_of(const struct model *model)
{
    return CONTAINER_OF(model, struct laptop, model);
}

struct model *laptop_model(const struct sim *sim)
{
    return &sim->laptop->model;
}

static uint64_t hash_of(const struct text *text)
{
    return XXH3_64bits(text->lines, text->count * sizeof(uint32_t));
}

static int64_t now(struct model *model)
{
    return laptop_of(model)->sim->now;
}

static bool is_running(struct model *model, uint64_t program)
{
    return user_is_running(laptop_of(model)->sim, program);
}

/* ---- The kernel */

struct content *laptop_content(struct node *node)
{
    struct file *file = tree_file(node);
    if (!file->content)
        file->content = MEM_NEW(struct content);
    return file->content;
}

static void stale(struct node *node)
{
    if (node->file && node->file->content)
        node->file->content->is_leased = false;
}

static void end_lease(struct lease *lease)
{
    if (!lease->node)
        return;
    stale(lease->node);
    tree_forget(lease->node, 1);
    tree_forget(lease->directory, 1);
    lease->node = NULL;
}

static void happened(enum model_event event, const struct dentry *name, const struct dentry *from)
{
    const struct dentry *vacated = event == EVENT_REMOVED ? name : from;
    struct lease *leases = laptop_of(model_of(name->parent))->leases;
    for (size_t i = 0; vacated && i < LEASE_LIMIT; i++)
        if (leases[i].directory == vacated->parent &&
            strcmp(leases[i].name.text, vacated->name) == 0)
            end_lease(&leases[i]);
}

void laptop_lease(struct sim *sim, const struct dentry *name)
{
    struct lease *lease = &sim->laptop->leases[sim_roll(sim, LEASE_LIMIT)];
    end_lease(lease);
    *lease = (struct lease){name->parent, name->node, sim_path(name->name)};
    name->parent->lookups++;
    name->node->lookups++;
    if (name->node->type == FILE_REGULAR) {
        laptop_content(name->node)->is_leased = true;
        laptop_content(name->node)->leased = tree_entry(name->node);
    }
}

void laptop_forget_leases(struct sim *sim)
{
    for (size_t i = 0; i < LEASE_LIMIT; i++)
        end_lease(&sim->laptop->leases[i]);
}

static void check_lease(struct sim *sim, const struct lease *lease)
{
    const struct node *node = lease->node;
    const struct content *content = node->file ? node->file->content : NULL;
    if (tree_child(lease->directory, lease->name.text) != node && node->names)
        sim_fail(sim, "the kernel still has another file under the name %s", lease->name.text);
    if (content && content->is_leased &&
        (content->leased.size != node->size || content->leased.mode != node->mode ||
         content->leased.mtime != node->mtime))
        sim_fail(sim, "the kernel still has old attributes of %s", lease->name.text);
}

/* ---- The journal */

static struct logged *add_to_log(struct laptop *laptop)
{
    laptop->log =
        mem_grow(laptop->log, &laptop->log_capacity, laptop->log_count + 1, sizeof *laptop->log);
    laptop->log[laptop->log_count] = (struct logged){.ends_transaction = true};
    return &laptop->log[laptop->log_count++];
}

static struct body *find_body(const struct laptop *laptop, uint64_t body)
{
    return map_get(laptop->bodies, &body, sizeof body);
}

struct text *laptop_body(struct sim *sim, uint64_t *body)
{
    struct laptop *laptop = sim->laptop;
    if (!*body && !laptop->is_full) {
        *body = ++laptop->last_name;
        map_put(laptop->bodies, body, sizeof *body, MEM_NEW(struct body));
    }
    struct body *found = find_body(laptop, *body);
    return found ? &found->text : NULL;
}

void laptop_remove_body(struct sim *sim, uint64_t body)
{
    free(map_remove(sim->laptop->bodies, &body, sizeof body));
}

static void remove_body(struct model *model, uint64_t body)
{
    laptop_remove_body(laptop_of(model)->sim, body);
}

static void remove_change(struct model *model, struct change *change)
{
    if (!change->record.row)
        return;
    add_to_log(laptop_of(model))->row = change->record.row;
    remove_body(model, change->record.body);
    remove_body(model, change->record.base);
    change->record.row = 0;
}

static void write_record(struct laptop *laptop, struct record *record)
{
    struct logged *logged = add_to_log(laptop);
    logged->row = record->row = record->row ? record->row : ++laptop->last_row;
    record_pack(&logged->bytes, record);
    if (record_has_data(record) && find_body(laptop, record->body))
        find_body(laptop, record->body)->is_labelled = true;
}

static int write_change(struct model *model, struct change *change, struct change *earlier,
                        bool gone)
{
    struct laptop *laptop = laptop_of(model);
    if (laptop->is_full)
        return -ENOSPC;
    write_record(laptop, &change->record);
    laptop->log[laptop->log_count - 1].ends_transaction = !earlier;
    if (earlier && gone)
        remove_change(model, earlier);
    else if (earlier)
        write_record(laptop, &earlier->record);
    return 0;
}

static void store(struct laptop *laptop, enum history_storing storing)
{
    struct buf path = {0}, packed = {0};
    while (history_take_unstored(&laptop->model, storing, &path, &packed)) {
        *add_to_log(laptop) = (struct logged){0, buf_take(&path), packed, true};
        packed = (struct buf){0};
    }
}

static void store_histories(struct model *model)
{
    store(laptop_of(model), STORE_NOW);
}

static int write_text(struct model *model, struct text text, uint64_t *body, uint64_t *hash)
{
    *body = 0;
    struct text *written = laptop_body(laptop_of(model)->sim, body);
    if (written)
        *written = text;
    *hash = hash_of(&text);
    return written ? 0 : -ENOSPC;
}

static int write_body(struct model *model, const struct buf *bytes, uint64_t *body, uint64_t *hash)
{
    return write_text(model, text_from(bytes), body, hash);
}

static int revive_body(struct model *model, const struct file_expectation *saved, uint64_t *body,
                       uint64_t *hash)
{
    const struct text *text = map_get(laptop_of(model)->saves, &saved->hash, sizeof saved->hash);
    return text ? write_text(model, *text, body, hash) : -ENOENT;
}

static bool read_body(struct model *model, uint64_t body, struct buf *bytes)
{
    const struct body *found = find_body(laptop_of(model), body);
    if (found)
        text_append_to(bytes, &found->text);
    return found;
}

static int seal(struct node *node, uint64_t size, uint64_t *hash)
{
    const struct body *body = find_body(laptop_of(model_of(node)), tree_revision(node)->body);
    *hash = hash_of(&body->text);
    return size == body->text.count * sizeof(uint32_t) ? 0 : -EIO;
}

bool laptop_is_intact(struct sim *sim, const struct record *record)
{
    const struct body *body = find_body(sim->laptop, record->body);
    return !record->body || (body && hash_of(&body->text) == record->body_hash);
}

/* ---- Content */

static void extend(struct text *text, const struct body *body)
{
    for (uint32_t i = 0; body && i < body->text.count && text->count < TEXT_LIMIT; i++)
        text->lines[text->count++] = body->text.lines[i];
}

/* Lays a pending write over what the file held before. Returns whether that is known then. */
static bool add_write(const struct laptop *laptop, const struct record *record, struct text *text,
                      bool is_known)
{
    const struct file_operation *operation = &record->operation;
    const struct body *body = find_body(laptop, record->body);
    if (!operation->is_ranged) {
        text->count *= operation->kind == FILE_APPEND;
        extend(text, body);
        return is_known || operation->kind == FILE_PUT;
    }
    if (!is_known || !body || text->count * sizeof(uint32_t) != operation->source_size)
        return false;
    text_overlay(text, &body->text);
    return true;
}

static bool read_published(struct node *node, struct text *text)
{
    const struct laptop *laptop = laptop_of(model_of(node));
    const struct content *content = laptop_content(node);
    const struct revision *revision = tree_revision(node);
    *text = content->is_cached ? content->cached : (struct text){0};
    bool is_known = true;
    LIST_EACH (change, &node->file->writes, struct change, in_file)
        is_known = add_write(laptop, &change->record, text, is_known);
    return is_known &&
           text->count * sizeof(uint32_t) == (revision ? revision->size_before : node->size);
}

bool laptop_read(struct node *node, struct text *text)
{
    const struct revision *revision = tree_revision(node);
    const bool is_whole = revision && !revision_is_partial(node);
    *text = (struct text){0};
    if (!is_whole && !read_published(node, text))
        return false;
    if (revision_is(node, REVISION_RANGED))
        text_overlay(text, &find_body(laptop_of(model_of(node)), revision->body)->text);
    else if (revision)
        extend(text, find_body(laptop_of(model_of(node)), revision->body));
    return true;
}

static bool read_node(struct node *node, struct buf *bytes)
{
    struct text text;
    buf_truncate(bytes, 0);
    const bool is_here = laptop_read(node, &text);
    if (is_here)
        text_append_to(bytes, &text);
    return is_here;
}

static void put_text(struct map *map, uint64_t hash, const struct text *text)
{
    free(map_put(map, &hash, sizeof hash, mem_copy(text, sizeof *text)));
}

static void keep(struct node *node, const struct file_expectation *digest)
{
    struct text text;
    if (read_published(node, &text))
        put_text(laptop_of(model_of(node))->versions, digest->hash, &text);
}

static void keep_bytes(struct model *model, const struct file_expectation *digest,
                       const struct buf *bytes)
{
    const struct text text = text_from(bytes);
    put_text(laptop_of(model)->versions, digest->hash, &text);
}

static bool load(struct model *model, const struct file_expectation *digest, struct buf *bytes)
{
    const struct text *text = map_get(laptop_of(model)->versions, &digest->hash, sizeof(uint64_t));
    if (text)
        text_append_to(bytes, text);
    return text;
}

static void discard(struct model *model, const struct file_expectation *digest)
{
    free(map_remove(laptop_of(model)->versions, &digest->hash, sizeof digest->hash));
}

static void outdated(struct node *node, bool seen)
{
    (void)seen;
    laptop_content(node)->is_cached = false;
}

static void delivered(struct node *node, const struct change *change)
{
    struct content *content = laptop_content(node);
    const struct change *save = pending_last_save(node);
    const struct record *record = &change->record;
    if (save && save != change)
        return;
    if (record->operation.is_ranged) {
        content->is_cached = content->is_cached &&
                             add_write(laptop_of(model_of(node)), record, &content->cached, true);
        return;
    }
    if (save || record->entry.size == record->operation.size)
        *content = (struct content){true, {0}, 0, content->is_leased, content->leased};
    extend(&content->cached, find_body(laptop_of(model_of(node)), record->body));
}

bool laptop_make_whole(struct sim *sim, struct change *change)
{
    struct node *node = change->node;
    if (!node || node->file->writes.first != &change->in_file || pending_last_save(node) ||
        !laptop_content(node)->is_cached)
        return false;
    struct text text = laptop_content(node)->cached;
    uint64_t body = 0, hash = 0;
    if (!add_write(sim->laptop, &change->record, &text, true) ||
        write_text(model_of(node), text, &body, &hash) < 0)
        return false;
    sim_say(sim, "mount: makes the save of %s whole", change->record.operation.path);
    find_body(sim->laptop, body)->is_synced = true;
    oracle_discard_under(sim, &laptop_content(node)->cached,
                         &find_body(sim->laptop, change->record.body)->text);
    return settle_make_whole(model_of(node), change, body, hash) == 0;
}

void laptop_keep_save(struct sim *sim, const struct change *change)
{
    const struct body *body = find_body(sim->laptop, change->record.body);
    if (body && change->record.operation.kind == FILE_PUT && !change->record.operation.is_ranged)
        put_text(sim->laptop->saves, hash_of(&body->text), &body->text);
}

static bool is_text(const struct buf *content)
{
    (void)content;
    return true;
}

/* ---- What the user is told */

static int unsent(struct model *model, const struct change *change, const char *path)
{
    const struct laptop *laptop = laptop_of(model);
    const struct body *body = find_body(laptop, change->record.body);
    sim_say(laptop->sim, "mount: an unsent save of %s is a conflict", path);
    if (body)
        oracle_mark(laptop->sim, &body->text, FATE_CONFLICT);
    return 0;
}

static int overwritten(struct model *model, const char *path, const struct buf *lost,
                       const struct buf *base)
{
    (void)base;
    const struct text text = text_from(lost);
    sim_say(laptop_of(model)->sim, "mount: %s was overwritten", path);
    oracle_mark(laptop_of(model)->sim, &text, FATE_CONFLICT);
    return 0;
}

static void merged(struct model *model, const char *path)
{
    struct text text;
    struct node *node = tree_lookup(&model->tree, path)->node;
    sim_say(laptop_of(model)->sim, "mount: merges %s", path);
    if (laptop_read(node, &text))
        oracle_note_version(laptop_of(model)->sim, node->mtime, &text);
}

static void trouble(struct model *model, enum trouble kind, const struct change *change, int code)
{
    sim_say(laptop_of(model)->sim, "mount: trouble %d with %s: errno %d", kind,
            change->record.operation.path, code);
}

static void list_again(struct node *directory, enum doubt doubt)
{
    (void)doubt;
    struct sim *sim = laptop_of(model_of(directory))->sim;
    if (sim->has_guest)
        link_list_again(sim, directory);
}

static void release(struct node *node)
{
    if (node->file)
        free(node->file->content);
}

static void ignore_node(struct node *node)
{
    (void)node;
}

static void ignore_work(struct model *model, const struct change *withdrawn)
{
    (void)model, (void)withdrawn;
}

static void ignore_confirmed(struct node *node, uint64_t order)
{
    (void)node, (void)order;
}

static void ignore_replaced(struct model *model, const char *path,
                            const struct file_expectation *saved)
{
    (void)model, (void)path, (void)saved;
}

static const struct model_host host = {
    .now = now,
    .is_running = is_running,
    .stale = stale,
    .happened = happened,
    .list_again = list_again,
    .work = ignore_work,
    .write_change = write_change,
    .remove_change = remove_change,
    .store_histories = store_histories,
    .write_body = write_body,
    .revive_body = revive_body,
    .read_body = read_body,
    .remove_body = remove_body,
    .seal = seal,
    .read = read_node,
    .keep = keep,
    .keep_bytes = keep_bytes,
    .load = load,
    .discard = discard,
    .secure = ignore_node,
    .outdated = outdated,
    .confirmed = ignore_confirmed,
    .delivered = delivered,
    .revision_ended = ignore_node,
    .is_text = is_text,
    .merge = text_merge,
    .reverts = text_reverts,
    .unsent = unsent,
    .overwritten = overwritten,
    .merged = merged,
    .replaced = ignore_replaced,
    .trouble = trouble,
    .release = release,
    .large_size = 5 * sizeof(uint32_t),
};

/* ---- Starting and stopping */

struct laptop *laptop_new(struct sim *sim)
{
    struct laptop *laptop = MEM_NEW(struct laptop);
    laptop->sim = sim;
    laptop->bodies = map_new();
    laptop->versions = map_new();
    laptop->saves = map_new();
    model_init(&laptop->model, &host, 1, ++laptop->last_name);
    return laptop;
}

static void cut_log(struct laptop *laptop, size_t count)
{
    for (; laptop->log_count > count; laptop->log_count--) {
        free(laptop->log[laptop->log_count - 1].path);
        buf_free(&laptop->log[laptop->log_count - 1].bytes);
    }
}

void laptop_free(struct laptop *laptop)
{
    model_free(&laptop->model);
    cut_log(laptop, 0);
    free(laptop->log);
    map_free(laptop->bodies, free);
    map_free(laptop->versions, free);
    map_free(laptop->saves, free);
    buf_free(&laptop->snapshot);
    free(laptop);
}

void laptop_set_full(struct sim *sim, bool is_full)
{
    sim->laptop->is_full = is_full;
}

void laptop_sync(struct sim *sim)
{
    struct laptop *laptop = sim->laptop;
    store(laptop, STORE_SOON);
    laptop->log_synced = laptop->log_count;
    laptop->synced_number = laptop->model.pending->last_number;
    struct map_cursor cursor = {0};
    for (struct body *body; (body = map_next(laptop->bodies, &cursor));)
        body->is_synced = true;
    buf_truncate(&laptop->snapshot, 0);
    stored_pack(&laptop->snapshot, &laptop->model);
}

/* Nothing is promised of what was not synced, except that it does no harm. */
static void lose_power(struct sim *sim)
{
    struct laptop *laptop = sim->laptop;
    size_t count = laptop->log_synced + sim_roll(sim, laptop->log_count - laptop->log_synced + 1);
    while (count > laptop->log_synced && !laptop->log[count - 1].ends_transaction)
        count--;
    cut_log(laptop, count);
    laptop->last_at_power_cut = laptop->last_name;
    for (uint64_t name = 1; name <= laptop->last_name; name++) {
        struct body *body = find_body(laptop, name);
        const uint64_t fate = body && !body->is_synced ? sim_roll(sim, 3) : 0;
        if (body && !body->is_synced)
            oracle_mark(sim, &body->text, FATE_DISCARDED);
        if (fate == 1)
            memset(body->text.lines, 0, sizeof body->text.lines);
        else if (fate == 2)
            laptop_remove_body(sim, name);
    }
    oracle_discard_orphans(sim);
    apply_mark_kept(sim, laptop->model.pending->journal, laptop->synced_number + 1, FATE_DISCARDED);
    map_free(laptop->versions, free);
    laptop->versions = map_new();
}

static bool is_last_write(const struct laptop *laptop, size_t index)
{
    const struct logged *logged = &laptop->log[index];
    for (const struct logged *at = logged + 1; at < laptop->log + laptop->log_count; at++)
        if (at->row == logged->row && (at->row || strcmp(at->path, logged->path) == 0))
            return false;
    return logged->bytes.length > 0;
}

static int compare_rows(const void *left, const void *right)
{
    const struct logged *a = left, *b = right;
    return a->row != b->row ? (a->row < b->row ? -1 : 1) : strcmp(a->path, b->path);
}

/* Leaves only what the tables hold, in order. */
static void checkpoint(struct laptop *laptop)
{
    size_t count = 0;
    for (size_t i = 0; i < laptop->log_count; i++) {
        const bool stays = is_last_write(laptop, i);
        const struct logged logged = laptop->log[i];
        laptop->log[i] = laptop->log[count];
        laptop->log[count] = logged;
        laptop->log[count].ends_transaction = true;
        count += stays;
    }
    cut_log(laptop, count);
    if (count > 1)
        qsort(laptop->log, count, sizeof *laptop->log, compare_rows);
}

static void start_mount(struct sim *sim)
{
    struct laptop *laptop = sim->laptop;
    struct model *model = &laptop->model;
    model_init(model, &host, 1, ++laptop->last_name);
    checkpoint(laptop);
    stored_unpack(model, &laptop->snapshot);
    struct map *used = map_new();
    for (size_t i = 0, count = laptop->log_count; i < count; i++) {
        const struct logged *logged = &laptop->log[i];
        const struct unpack in = unpack_start(logged->bytes.data, logged->bytes.length);
        struct record record = {.row = logged->row};
        if (logged->path) {
            history_restore(model, logged->path, in);
        } else if (record_unpack(in, &record)) {
            map_put(used, &record.body, sizeof record.body, used);
            map_put(used, &record.base, sizeof record.base, used);
            restore_change(model, &record);
        } else {
            sim_fail(sim, "a record cannot be read");
            record_free(&record);
        }
    }
    for (uint64_t name = 1; name <= laptop->last_name; name++) {
        const struct body *body =
            map_get(used, &name, sizeof name) ? NULL : find_body(laptop, name);
        if (body && body->is_labelled)
            oracle_mark(sim, &body->text, FATE_CONFLICT);
        if (body)
            laptop_remove_body(sim, name);
    }
    map_free(used, NULL);
    LIST_EACH (change, &model->pending->changes, struct change, link)
        if (record_has_data(&change->record) && !laptop_is_intact(sim, &change->record))
            settle_damaged(model, change);
}

/* The path and the hash of each file that has a pending save, where the journal alone puts it. */
static void list_saves(struct sim *sim, bool is_after, struct strings *saves)
{
    LIST_EACH (change, &sim->laptop->model.pending->changes, struct change, link) {
        struct node *node = change->node;
        struct text text;
        if (!node || pending_last_save(node) != change || change->from || !node->names ||
            tree_revision(node) || !node->names->placed || !read_published(node, &text))
            continue;
        char *path = mem_string(change->record.operation.path);
        for (const struct list_link *at = change->link.next; at; at = at->next)
            path = record_follow(&CONTAINER_OF(at, struct change, link)->record, path);
        const struct dentry *name = tree_lookup(node->tree, path);
        if (name && name->node == node && (is_after || !node->names->next_name))
            strings_adopt(saves, mem_format("%s %llx", path, (unsigned long long)hash_of(&text)));
        free(path);
    }
}

void laptop_restart(struct sim *sim, enum crash crash)
{
    struct laptop *laptop = sim->laptop;
    sim_say(sim, "mount: %s", (const char *[]){"is remounted", "is killed", "loses power"}[crash]);
    laptop->is_full = false;
    user_close_all(sim, crash != CRASH_NONE);
    if (crash == CRASH_NONE)
        laptop_sync(sim);
    struct strings before = {0}, after = {0};
    list_saves(sim, false, &before);
    link_abandon(sim);
    if (crash == CRASH_POWER)
        lose_power(sim);
    if (sim_roll(sim, 8) == 0)
        buf_truncate(&laptop->snapshot, 0);
    memset(laptop->leases, 0, sizeof laptop->leases);
    model_free(&laptop->model);
    start_mount(sim);
    list_saves(sim, true, &after);
    for (size_t i = 0; crash != CRASH_POWER && i < before.count; i++)
        if (!strings_contain(&after, before.items[i]))
            sim_fail(sim, "the pending save of %s does not show after a restart", before.items[i]);
    strings_free(&before);
    strings_free(&after);
    laptop_sync(sim);
}

void laptop_check(struct sim *sim)
{
    struct laptop *laptop = sim->laptop;
    char *fault = check_model(&laptop->model);
    if (fault)
        sim_fail(sim, "%s", fault);
    free(fault);
    for (size_t i = 0; i < LEASE_LIMIT; i++)
        if (laptop->leases[i].node)
            check_lease(sim, &laptop->leases[i]);
    LIST_EACH (change, &laptop->model.pending->changes, struct change, link) {
        const struct record *record = &change->record;
        if (!change->recovered && record_has_data(record) &&
            (!laptop_is_intact(sim, record) ||
             (record->base > laptop->last_at_power_cut && !find_body(laptop, record->base))))
            sim_fail(sim, "the save of %s has lost a body", record->operation.path);
    }
}
