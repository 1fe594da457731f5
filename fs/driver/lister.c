#include "fs/driver/lister.h"

#include "core/base/path.h"
#include "fs/driver/connectivity.h"
#include "fs/driver/freshness.h"

#include <string.h>

struct lister *lister_new(struct volume *volume, enum access_intent intent)
{
    struct lister *lister = MEM_NEW(struct lister);
    lister->volume = volume;
    lister->intent = intent;
    return lister;
}

void lister_add(struct lister *lister, struct node *node)
{
    lister->nodes = mem_grow(lister->nodes, &lister->capacity, lister->count + 1, sizeof(void *));
    lister->nodes[lister->count++] = tree_hold(node);
}

void lister_require(struct lister *lister, struct node *node)
{
    lister_add(lister, node);
    lister->required++;
    freshness_of(node)->is_listing = true;
    freshness_of(node)->asked_ms = clock_ms();
}

static void end_leases(struct node *directory)
{
    volume_stale(directory);
    LIST_EACH (name, &directory->directory->children, struct dentry, in_directory)
        if (name->node)
            volume_stale(name->node);
    freshness_of(directory)->is_leased = false;
}

static void note_failure(struct node *node, int failure)
{
    freshness_of(node)->failure = failure;
    freshness_of(node)->failed = tree_tick(node->tree);
}

static void on_listed(void *context, const struct files_listing *listing)
{
    struct lister *lister = context;
    struct volume *volume = lister->volume;
    struct node *node = remote_listed_node(&volume->model, &lister->query, listing->path);
    if (!node)
        return;
    struct freshness *freshness = freshness_of(tree_hold(node));
    const int failure = remote_take_listing(node, &lister->query, listing);
    if (failure == EOVERFLOW && freshness->failure != failure)
        client_notice(sandbox_client(volume->sandbox), "%s: /%s has too many names to be listed",
                      sandbox_title(volume->sandbox), listing->path);
    if (failure) {
        note_failure(node, failure);
    } else {
        freshness->answered = volume_tick(volume);
        freshness->checked_ms = clock_ms();
        if (freshness->is_leased && !listing->watched)
            end_leases(node);
    }
    tree_release(node);
    volume_advance(volume);
}

static int ask(struct task *task, struct lister *lister, struct error *error)
{
    struct volume *volume = lister->volume;
    struct files_directory *directories = mem_alloc(lister->count, sizeof *directories);
    struct files_list_request question = {
        .directories = directories,
        .extra_entries = lister->extra_entries,
        .listed = on_listed,
        .context = lister,
    };
    for (size_t i = 0; i < lister->count; i++) {
        struct node *node = lister->nodes[i];
        char *path = remote_can_list(node) ? tree_path(node) : NULL;
        if (path && strlen(path) <= PATH_LENGTH_LIMIT) {
            directories[question.count++] = (struct files_directory){path, node->directory->digest};
            question.required += i < lister->required;
        } else {
            free(path);
        }
    }
    remote_ask(&volume->model, &lister->query);
    const struct access access = connectivity_access(volume, lister->intent);
    const int result =
        question.count ? files_list(task, volume->files, &access, &question, error) : 0;
    remote_end(&volume->model, &lister->query);
    for (size_t i = 0; i < question.count; i++)
        free((char *)directories[i].path);
    free(directories);
    return result;
}

static void note_outcome(const struct lister *lister, struct node *node, int result, int failure)
{
    struct freshness *freshness = freshness_of(node);
    const uint64_t asked = lister->query.asked;
    freshness->is_listing = false;
    if (result == FILES_ASLEEP)
        freshness->slept_ms = clock_ms();
    if (result == 0 && LARGER(freshness->answered, freshness->failed) < asked &&
        remote_can_list(node)) {
        char *path = tree_path(node);
        if (tree_resolve(node->tree, path, asked))
            failure = strlen(path) > PATH_LENGTH_LIMIT ? ENAMETOOLONG : EIO;
        free(path);
    }
    if (failure && lister->intent != ACCESS_PREFETCH)
        note_failure(node, failure);
}

void lister_run(struct task *task, void *argument)
{
    struct lister *lister = argument;
    struct volume *volume = lister->volume;
    struct error error = {0};
    const struct access access = connectivity_access(volume, lister->intent);
    int result = connectivity_connect(task, volume, &access, &error);
    if (result == 0)
        result = ask(task, lister, &error);
    const bool ignored = result < 0 && lister->intent == ACCESS_PREFETCH;
    const int failure = ignored ? 0 : connectivity_note_result(volume, result, &error);
    for (size_t i = 0; i < lister->required; i++)
        note_outcome(lister, lister->nodes[i], result, failure);
    if (lister->ended)
        lister->ended(lister, result == 0);
    for (size_t i = 0; i < lister->count; i++)
        tree_release(lister->nodes[i]);
    volume_advance(volume);
    free(lister->nodes);
    free(lister);
}
