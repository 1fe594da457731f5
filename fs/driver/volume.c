#include "fs/driver/volume.h"

#include "core/base/text.h"

enum { SHORT_BUDGET_PERCENT = 25 };

struct volume *volume_of_model(const struct model *model)
{
    return CONTAINER_OF(model, struct volume, model);
}

struct volume *volume_of(const struct node *node)
{
    return volume_of_model(model_of(node));
}

uint64_t volume_tick(struct volume *volume)
{
    return tree_tick(&volume->model.tree);
}

bool volume_is_active(const struct volume *volume)
{
    return volume->files;
}

bool volume_is_live(const struct volume *volume)
{
    return volume->state == FILES_STATE_LIVE;
}

bool volume_is_asleep(const struct volume *volume)
{
    const enum sandbox_state state = sandbox_state(volume->sandbox);
    return volume->connectivity == CONNECTIVITY_ASLEEP || sandbox_state_is_asleep(state);
}

bool volume_is_short_of_budget(const struct volume *volume)
{
    return !volume->traits.guest &&
           provider_spare_percent(sandbox_provider(volume->sandbox)) < SHORT_BUDGET_PERCENT;
}

struct demand volume_demand(struct volume *volume, int32_t pid, enum demand_kind kind)
{
    return (struct demand){
        .since = volume_tick(volume), .started = clock_ms(), .pid = pid, .kind = kind};
}

enum access_intent volume_intent(const struct demand *demand)
{
    return demand->kind == DEMAND_WAKES ? ACCESS_WAKES : ACCESS_QUIET;
}

int volume_need_writable(struct volume *volume)
{
    if (volume->host->read_only)
        return -EROFS;
    if (volume->connectivity == CONNECTIVITY_GONE)
        return -ENOENT;
    return volume->traits.size_max && !volume->traits.writable ? -ENOTSUP : 0;
}

void volume_note_problem(struct volume *volume, const struct error *error)
{
    if (!volume->local_problem.code || !text_equals(volume->local_problem.text, error->text))
        client_notice(sandbox_client(volume->sandbox), "%s", error->text);
    volume->local_problem = *error;
}

void volume_advance(struct volume *volume)
{
    condition_signal(&volume->progress);
    condition_signal(&volume->unstored);
}

void volume_stale(struct node *node)
{
    const struct volume_host *host = volume_of(node)->host;
    host->stale(host->context, node);
}

void volume_stale_all(struct volume *volume)
{
    struct node *root = volume->model.tree.root;
    volume_stale(root);
    for (struct dentry *name = NULL; (name = tree_walk(root, name, true));)
        if (name->node)
            volume_stale(name->node);
}
