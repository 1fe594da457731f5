/* The guest's side of a change, by the rules of core/files/operation.h. */
#include "tests/sim/sim.h"

#include "core/base/map.h"

#include <string.h>
#include <xxhash.h>

struct name {
    uint64_t journal;
    uint64_t number;
};

struct kept {
    struct name name;
    enum file_kept kind;
    struct text text;
};

struct step {
    struct sim *sim;
    struct name name;
    const struct file_operation *operation;
    const struct text *body;
    struct file_result result;
};

const struct text *apply_kept(const struct sim *sim, uint64_t journal, uint64_t number)
{
    const struct kept *kept =
        map_get(sim->sandbox->kept, &(struct name){journal, number}, sizeof(struct name));
    return kept ? &kept->text : NULL;
}

void apply_mark_kept(struct sim *sim, uint64_t journal, uint64_t number, enum fate fate)
{
    struct map_cursor cursor = {0};
    for (const struct kept *kept; (kept = map_next(sim->sandbox->kept, &cursor));)
        if (kept->name.journal == journal && kept->name.number >= number)
            oracle_mark(sim, &kept->text, fate);
}

static struct inode *inode_at(const struct step *step, const char *path)
{
    const struct entry *entry = sandbox_find(step->sim->sandbox, path);
    return entry ? entry->inode : NULL;
}

static bool is_expected(const struct file_expectation *expected, const struct inode *inode)
{
    const size_t size = inode->text.count * sizeof(uint32_t);
    if (expected->kind == EXPECT_ANYTHING || inode->type == FILE_SYMLINK)
        return expected->kind == EXPECT_ANYTHING || expected->kind == EXPECT_SYMLINK;
    if (expected->kind == EXPECT_CONTENT)
        return expected->size == size && expected->hash == XXH3_64bits(inode->text.lines, size);
    return expected->kind == EXPECT_TIMES && expected->size == size &&
           expected->mtime / FILE_SECOND == inode->mtime / FILE_SECOND;
}

static void keep(struct step *step, const struct inode *inode, enum file_kept kind)
{
    step->result.kept = kind;
    const struct kept kept = {step->name, kind, inode->text};
    free(map_put(step->sim->sandbox->kept, &step->name, sizeof step->name,
                 mem_copy(&kept, sizeof kept)));
}

static void judge(struct step *step, const struct text *successor)
{
    const struct inode *inode = inode_at(step, step->operation->path);
    const struct file_expectation *expected = &step->operation->expected;
    if (!inode || inode->type == FILE_DIRECTORY)
        return;
    const bool matches = is_expected(expected, inode);
    const bool is_same =
        successor && inode->type == FILE_REGULAR && successor->count == inode->text.count &&
        memcmp(successor->lines, inode->text.lines, successor->count * sizeof(uint32_t)) == 0;
    if (!is_same && !(matches && (expected->ours || inode->type == FILE_SYMLINK)))
        keep(step, inode, matches ? KEPT_VERSION : KEPT_CONFLICT);
}

static int make_parents(struct step *step, const char *path)
{
    struct path above = sim_path(path);
    for (char *slash = above.text; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        if (!inode_at(step, above.text) && !sandbox_check_parent(step->sim->sandbox, above.text))
            sandbox_add(step->sim, above.text, FILE_DIRECTORY, NULL);
    }
    return sandbox_check_parent(step->sim->sandbox, path);
}

/* Frees the name, for what replaces anything but a directory. */
static int displace(struct step *step, const struct text *successor)
{
    const struct inode *old = inode_at(step, step->operation->path);
    if (old && old->type == FILE_DIRECTORY)
        return EISDIR;
    judge(step, successor);
    if (old)
        sandbox_remove(step->sim, step->operation->path);
    step->sim->sandbox->freed_number = 0;
    return 0;
}

static uint32_t merged_mode(const struct step *step, uint32_t ours)
{
    const struct file_expectation *expected = &step->operation->expected;
    const struct inode *old = inode_at(step, step->operation->path);
    if (!expected->has_mode || !old || old->type != FILE_REGULAR)
        return ours;
    return ours ^ ((old->mode ^ expected->mode) & ~(ours ^ expected->mode));
}

static int put(struct step *step)
{
    const struct file_operation *operation = step->operation;
    struct inode *inode = inode_at(step, operation->path);
    const uint32_t mode = merged_mode(step, operation->mode);
    bool in_place = step->sim->has_guest && operation->manner != FILE_REPLACES && inode &&
                    inode->type == FILE_REGULAR && inode->is_open;
    const bool matches = in_place && is_expected(&operation->expected, inode);
    if (in_place && !matches &&
        sandbox_describe(step->sim, operation->path).stamp != operation->expected.stamp) {
        if (operation->manner == FILE_PATCHES)
            return ESTALE;
        in_place = false;
    }
    if (in_place)
        keep(step, inode, matches ? KEPT_VERSION : KEPT_CONFLICT);
    else if (displace(step, step->body))
        return EISDIR;
    else
        inode = sandbox_add(step->sim, operation->path, FILE_REGULAR, NULL);
    inode->text = *step->body;
    inode->mode = mode;
    inode->mtime = operation->mtime;
    sandbox_touch(step->sim, inode, in_place);
    oracle_note_version(step->sim, inode->mtime, &inode->text);
    return 0;
}

static int put_ranged(struct step *step)
{
    const struct file_operation *operation = step->operation;
    const struct inode *inode = inode_at(step, operation->path);
    const struct file_expectation source = {
        .kind = EXPECT_TIMES, .size = operation->source_size, .mtime = operation->source_mtime};
    if (!inode || inode->type != FILE_REGULAR || !is_expected(&source, inode))
        return FILE_SOURCE_GONE;
    const struct text old = inode->text, *ranged = step->body;
    struct text text = old;
    text_overlay(&text, ranged);
    step->body = &text;
    const int refusal = put(step);
    step->body = ranged;
    if (!refusal)
        oracle_discard_under(step->sim, &old, ranged);
    return refusal;
}

static int append(struct step *step)
{
    const struct file_operation *operation = step->operation;
    struct inode *inode = inode_at(step, operation->path);
    if (inode && inode->type != FILE_REGULAR)
        return inode->type == FILE_DIRECTORY ? EISDIR : EINVAL;
    if (inode && inode->text.count + step->body->count > TEXT_LIMIT)
        return EFBIG;
    const bool matches = inode ? is_expected(&operation->expected, inode)
                               : operation->expected.kind == EXPECT_ABSENT;
    if (!inode) {
        inode = sandbox_add(step->sim, operation->path, FILE_REGULAR, NULL);
        inode->mode = operation->mode;
    }
    for (uint32_t i = 0; i < step->body->count; i++)
        inode->text.lines[inode->text.count++] = step->body->lines[i];
    inode->mtime = matches ? operation->mtime : step->sim->now;
    sandbox_touch(step->sim, inode, true);
    return 0;
}

static int make_link(struct step *step)
{
    struct inode *source = inode_at(step, step->operation->other);
    if (!source || source->type == FILE_DIRECTORY)
        return source ? EPERM : ENOENT;
    if (source == inode_at(step, step->operation->path))
        return 0;
    if (displace(step, &source->text))
        return EISDIR;
    sandbox_add(step->sim, step->operation->path, source->type, source);
    return 0;
}

static int move(struct step *step)
{
    const struct file_operation *operation = step->operation;
    struct inode *source = inode_at(step, operation->other);
    int refusal = source ? make_parents(step, operation->path) : ENOENT;
    if (!refusal)
        refusal = sandbox_check_rename(step->sim->sandbox, operation->other, operation->path);
    if (refusal || source == inode_at(step, operation->path))
        return refusal;
    if (source->type == FILE_REGULAR && source->mode != merged_mode(step, source->mode)) {
        source->mode = merged_mode(step, source->mode);
        sandbox_touch(step->sim, source, false);
    }
    judge(step, source->type == FILE_REGULAR ? &source->text : NULL);
    sandbox_rename(step->sim, operation->other, operation->path);
    return 0;
}

static int make(struct step *step, enum file_type type)
{
    const struct inode *old = inode_at(step, step->operation->path);
    if (old && (old->type != type || type == FILE_REGULAR))
        return type != FILE_SYMLINK ? EEXIST : displace(step, NULL) ? EISDIR : make(step, type);
    if (!old)
        sandbox_add(step->sim, step->operation->path, type, NULL)->mode = step->operation->mode;
    return 0;
}

static int change_in_place(struct step *step, struct inode *inode)
{
    const struct file_operation *operation = step->operation;
    if (operation->kind == FILE_COMPARE) {
        if (inode && inode->type == FILE_REGULAR && !is_expected(&operation->expected, inode))
            keep(step, inode, KEPT_CONFLICT);
        return 0;
    }
    if (!inode)
        return operation->kind == FILE_RMDIR ? 0 : ENOENT;
    if (operation->kind == FILE_RMDIR) {
        if (inode->type != FILE_DIRECTORY || !sandbox_is_empty(step->sim->sandbox, operation->path))
            return inode->type == FILE_DIRECTORY ? ENOTEMPTY : ENOTDIR;
        sandbox_remove(step->sim, operation->path);
        return 0;
    }
    if (operation->kind == FILE_TOUCH && inode->type == FILE_REGULAR &&
        !is_expected(&operation->expected, inode))
        return 0;
    if (operation->kind == FILE_TOUCH)
        oracle_note_version(step->sim, inode->mtime = operation->mtime, &inode->text);
    else if (inode->type != FILE_SYMLINK)
        inode->mode = operation->mode;
    sandbox_touch(step->sim, inode, false);
    return 0;
}

static int run(struct step *step)
{
    const struct file_operation *operation = step->operation;
    const enum file_operation_kind kind = operation->kind;
    if (kind == FILE_RENAME || kind == FILE_UNLINK)
        return kind == FILE_RENAME ? move(step) : displace(step, NULL);
    if (kind == FILE_RMDIR || kind == FILE_CHMOD || kind == FILE_TOUCH || kind == FILE_COMPARE)
        return change_in_place(step, inode_at(step, operation->path));
    if (step->sim->sandbox->is_full)
        return ENOSPC;
    const int refusal = make_parents(step, operation->path);
    if (!refusal && operation->is_ranged)
        return put_ranged(step);
    if (refusal || kind == FILE_PUT || kind == FILE_APPEND)
        return refusal ? refusal : kind == FILE_PUT ? put(step) : append(step);
    if (kind == FILE_LINK)
        return make_link(step);
    return make(step, kind == FILE_CREATE  ? FILE_REGULAR
                      : kind == FILE_MKDIR ? FILE_DIRECTORY
                                           : FILE_SYMLINK);
}

static uint64_t raise_floor(struct sandbox *sandbox, uint64_t journal, uint64_t floor)
{
    uint64_t *highest = map_get(sandbox->floors, &journal, sizeof journal);
    if (!highest)
        map_put(sandbox->floors, &journal, sizeof journal, highest = MEM_NEW(uint64_t));
    return *highest = LARGER(*highest, floor);
}

struct file_result apply_operation(struct sim *sim, uint64_t journal, uint64_t floor,
                                   const struct file_operation *operation, const struct text *body)
{
    struct step step = {sim, {journal, operation->number}, operation, body, {0}};
    struct sandbox *sandbox = sim->sandbox;
    const int *receipt = map_get(sandbox->receipts, &step.name, sizeof step.name);
    const struct kept *kept = map_get(sandbox->kept, &step.name, sizeof step.name);
    const bool is_settled = operation->number < raise_floor(sandbox, journal, floor);
    if (receipt || is_settled)
        return (struct file_result){.refusal = is_settled ? 0 : *receipt,
                                    .kept = kept ? kept->kind : KEPT_NOTHING};
    const bool moves = operation->kind == FILE_RENAME || operation->kind == FILE_LINK;
    const uint64_t before = sandbox_describe(sim, moves ? operation->other : operation->path).stamp;
    step.result.refusal = operation->kind == FILE_WITHDRAW ? ECANCELED : run(&step);
    if (!step.result.refusal || operation->kind == FILE_WITHDRAW)
        map_put(sandbox->receipts, &step.name, sizeof step.name,
                mem_copy(&step.result.refusal, sizeof(int)));
    if (sim->has_guest && !step.result.refusal) {
        step.result.stamp_before = before;
        step.result.entry = sandbox_describe(sim, operation->path);
        step.result.entry.target = NULL;
    }
    return step.result;
}
