/* One run: random steps, then rest, then the reckoning. */
#include "tests/sim/sim.h"

#include "core/base/random.h"
#include "fs/model/settle.h"

#include <stdio.h>
#include <string.h>
#include <xxhash.h>

enum { REST_LIMIT = 5000, ROUND_LIMIT = 40 };

uint64_t sim_roll(struct sim *sim, uint64_t sides)
{
    sim->dice = sim->dice * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return ((sim->dice >> 32) * sides) >> 32;
}

void sim_say(const struct sim *sim, const char *format, ...)
{
    if (!sim->verbose)
        return;
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
    fflush(stdout);
}

void sim_fail(struct sim *sim, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!sim->failure)
        sim->failure = mem_vformat(format, arguments);
    va_end(arguments);
}

struct path sim_path(const char *text)
{
    struct path path = {0};
    memcpy(path.text, text, strnlen(text, PATH_SIZE - 1));
    return path;
}

/* There are few, so that the two sides meet. */
struct path sim_any_file(struct sim *sim)
{
    static const char *const files[] = {"a",   "a",   "a",   "b",   "b",
                                        "d/a", "d/a", "d/b", "e/a", "d/s/a"};
    return sim_path(files[sim_roll(sim, COUNT_OF(files))]);
}

struct path sim_any_directory(struct sim *sim)
{
    static const char *const directories[] = {"d", "d", "e", "d/s"};
    return sim_path(directories[sim_roll(sim, COUNT_OF(directories))]);
}

static void inject_fault(struct sim *sim)
{
    struct model *model = laptop_model(sim);
    const uint64_t choice = sim_roll(sim, 24);
    if (choice < 4) {
        link_cut(sim, choice < 3);
    } else if (choice < 6) {
        link_cancel(sim);
    } else if (choice < 10) {
        laptop_restart(sim,
                       (enum crash[]){CRASH_NONE, CRASH_KILL, CRASH_KILL, CRASH_POWER}[choice - 6]);
        sim->has_guest ^= sim_roll(sim, 8) == 0;
    } else if (choice < 13) {
        sim_say(sim, "the sandbox's disk is %s", choice == 10 ? "full" : "not full");
        sim->sandbox->is_full = choice == 10;
    } else if (choice < 17) {
        sim_say(sim, "this disk is %s", choice == 13 ? "full" : "not full");
        laptop_set_full(sim, choice == 13);
    } else if (choice < 20) {
        sim_say(sim, "the disk is synced");
        laptop_sync(sim);
    } else if (choice < 23) {
        sim_say(sim, "user: retries what is parked");
        plan_retry(model, true);
    } else {
        sim_say(sim, "user: gives up what is parked");
        settle_give_up_many(model, false);
    }
}

static void run_link(struct sim *sim, size_t most)
{
    for (; most > 0 && !sim->failure && link_step(sim); most--)
        laptop_check(sim);
}

/* `pace` is how busy the link is, so that some runs queue much and others little. */
static void step(struct sim *sim, uint64_t pace)
{
    const uint64_t choice = sim_roll(sim, 100);
    if (choice < 36)
        user_step(sim);
    else if (choice < 54)
        sandbox_step(sim);
    else if (choice < 60)
        inject_fault(sim);
    else
        run_link(sim, 1 + sim_roll(sim, pace));
    laptop_check(sim);
}

/* Asks for what a walk of the mount would. Returns whether there was anything. */
static bool look_everywhere(struct sim *sim, uint64_t since)
{
    struct node *root = laptop_model(sim)->tree.root;
    const struct dentry *name = NULL;
    bool any = false;
    do {
        struct node *node = name ? name->node : root;
        const struct directory *directory = node ? node->directory : NULL;
        if (directory && (sim->has_guest ? directory->listing != LISTING_WATCHED
                                         : directory->asked < LARGER(since, directory->doubted))) {
            link_list(sim, node);
            any = true;
        } else if (node && node->type == FILE_REGULAR && !laptop_read(node, &(struct text){0})) {
            link_read(sim, node, true);
            any = true;
        }
    } while ((name = tree_walk(root, name, true)));
    return any;
}

static void come_to_rest(struct sim *sim)
{
    struct model *model = laptop_model(sim);
    sim_say(sim, "everything comes to rest");
    sim->sandbox->is_full = false;
    laptop_set_full(sim, false);
    laptop_forget_leases(sim);
    user_close_all(sim, false);
    size_t round = 0;
    for (; round < ROUND_LIMIT && (round == 0 || pending_count(model) > 0); round++) {
        plan_retry(model, true);
        run_link(sim, REST_LIMIT);
        settle_give_up_many(model, false);
    }
    const uint64_t since = tree_tick(&model->tree);
    do
        run_link(sim, REST_LIMIT);
    while (++round < ROUND_LIMIT && !sim->failure && look_everywhere(sim, since));
    if (round >= ROUND_LIMIT || pending_count(model) > 0)
        sim_fail(sim, "the mount does not come to rest");
}

/* It was swapped for another while it was read, and back, which the endpoints do not show. */
static bool is_mistaken(struct node *node)
{
    return laptop_content(node)->mistaken == node->mtime / FILE_SECOND;
}

static void compare_entry(struct sim *sim, const struct entry *entry)
{
    const char *path = entry->path.text;
    const struct inode *inode = entry->inode;
    const struct dentry *name = tree_lookup(&laptop_model(sim)->tree, path);
    struct text text;
    if (!name || name->node->type != inode->type)
        sim_fail(sim, "at rest the mount lacks %s", path);
    else if (inode->type != FILE_SYMLINK && name->node->mode != inode->mode)
        sim_fail(sim, "at rest %s has another mode in the mount", path);
    else if (inode->type == FILE_REGULAR && !is_mistaken(name->node) &&
             (!laptop_read(name->node, &text) || text.count != inode->text.count ||
              memcmp(text.lines, inode->text.lines, text.count * sizeof(uint32_t)) != 0))
        sim_fail(sim, "at rest %s has other content in the mount", path);
}

/* A line that is there twice was appended twice, and a 0 is what a power cut made of one. */
static void check_texts(struct sim *sim)
{
    for (size_t i = 1; i < sim->sandbox->count; i++) {
        struct text text = sim->sandbox->entries[i].inode->text;
        while (text.count > 0) {
            const uint32_t last = text.lines[--text.count];
            if (last == 0 || text_has(&text, last))
                sim_fail(sim, "%s has a damaged or doubled line, %u",
                         sim->sandbox->entries[i].path.text, last);
        }
    }
}

static void compare_trees(struct sim *sim)
{
    for (size_t i = 1; i < sim->sandbox->count; i++)
        compare_entry(sim, &sim->sandbox->entries[i]);
    const struct node *root = laptop_model(sim)->tree.root;
    for (const struct dentry *name = NULL; (name = tree_walk(root, name, true));) {
        char *path = tree_name_path(name);
        if (name->node && !sandbox_find(sim->sandbox, path))
            sim_fail(sim, "at rest the mount still shows %s", path);
        free(path);
    }
}

char *sim_run(uint64_t seed, size_t steps, const bool *skipped, bool verbose)
{
    struct sim sim = {.dice = XXH3_64bits(&seed, sizeof seed), .verbose = verbose};
    sim.has_guest = sim_roll(&sim, 4) > 0;
    sim.has_ranges = seed % 5 == 0;
    const uint64_t pace = 2 + sim_roll(&sim, 12);
    sim.sandbox = sandbox_new();
    sim.link = link_new();
    sim.laptop = laptop_new(&sim);
    sim.user = user_new();
    sim.oracle = oracle_new();
    sim_say(&sim, "the guest %s", sim.has_guest ? "runs" : "does not run");
    for (size_t i = 0; i <= steps && !sim.failure; i++) {
        sim.dice = XXH3_64bits_withSeed(&i, sizeof i, seed);
        sim.now = (int64_t)(1000 + i) * FILE_SECOND + 1;
        if (i == steps)
            come_to_rest(&sim);
        else if (!skipped || !skipped[i])
            step(&sim, pace);
        check_texts(&sim);
    }
    if (!sim.failure) {
        compare_trees(&sim);
        oracle_reckon(&sim);
    }
    link_abandon(&sim);
    link_free(sim.link);
    laptop_free(sim.laptop);
    sandbox_free(sim.sandbox);
    oracle_free(sim.oracle);
    free(sim.user);
    return sim.failure;
}

/* In place of core/base/random.c, so that even the order within hash tables is replayed. */
uint64_t random_u64(void)
{
    return 1;
}
