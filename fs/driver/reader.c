#include "fs/driver/reader.h"

#include "fs/driver/connectivity.h"
#include "fs/driver/content.h"
#include "fs/driver/fetch.h"
#include "fs/driver/layers.h"
#include "fs/driver/listing.h"
#include "fs/driver/outbox.h"
#include "fs/driver/prefetch.h"
#include "fs/driver/ranges.h"
#include "fs/model/revision.h"

enum {
    TIMEOUT_MS = 3000,
    RESTLESS_MS = 30000, /* a file that keeps changing for this long cannot be had whole */
};

static bool goes_by_range(const struct node *node)
{
    return (node->size >= FILES_SMALL_MAX || revision_is(node, REVISION_RANGED)) &&
           volume_of(node)->traits.guest;
}

/* The rest of a ranged revision's base can be had by range alone. */
static int end_revision(struct node *node)
{
    const struct files_traits *traits = &volume_of(node)->traits;
    return traits->size_max && !traits->guest ? revision_end_partial(node)
                                              : revision_end_append(node);
}

/* Whether the sandbox can be asked for the file now. Writes to it have to arrive first. */
static int need_askable(struct node *node, const struct demand *demand)
{
    const struct volume *volume = volume_of(node);
    const struct content *content = content_of(node);
    if (tree_is_removed(node))
        return -ESTALE;
    if (content->failed > demand->since)
        return -content->failure;
    if (node->size > RANGES_SIZE_LIMIT ||
        (volume->traits.size_max && node->size > volume->traits.size_max))
        return -EFBIG;
    const int result = demand->kind == DEMAND_PASSIVE ? -EIO : end_revision(node);
    const struct change *ahead =
        tree_revision(node) ? pending_first(&volume->model, node, UINT64_MAX) : layers_first(node);
    if (result < 0 || (ahead && ahead->held))
        return result < 0 ? result : -ahead->held;
    return ahead ? connectivity_wait_for_outbox(volume, demand)
                 : listing_need_settled(node, demand);
}

static int need_fetched(struct node *node, const struct demand *demand, uint64_t offset,
                        uint64_t size)
{
    struct volume *volume = volume_of(node);
    const int result = need_askable(node, demand);
    if (result != 0)
        return result;
    if (goes_by_range(node)) {
        const struct span span =
            layers_narrow(node, LAYERS_ALL, (struct span){offset, offset + size});
        ranges_fetch(node, demand, span.start, span.end - span.start);
    } else if (!content_of(node)->is_fetching) {
        connectivity_set_wake_reason(volume, demand);
        fetch_start(node, volume_intent(demand));
        if (demand->kind == DEMAND_WAKES)
            prefetch_note_miss(node, demand);
    }
    return connectivity_wait(volume, demand);
}

static bool can_ask_now(struct node *node, const struct demand *demand)
{
    return node->names && !node->claims && !tree_revision(node) && !tree_moving_name(node) &&
           content_of(node)->failed < demand->since && demand->kind != DEMAND_PASSIVE;
}

/* The endpoints' stamp can hide a change that came just after a fetch. */
static int need_confirmed(struct node *node, const struct demand *demand)
{
    const struct volume *volume = volume_of(node);
    const struct content *content = content_of(node);
    if (!content->is_suspect || volume->connectivity != CONNECTIVITY_AWAKE)
        return 0;
    if (!content->is_fetching && can_ask_now(node, demand))
        fetch_start(node, ACCESS_QUIET);
    return content->is_fetching &&
                   (outbox_holds_lock(volume) || clock_ms() - content->asked_ms < TIMEOUT_MS)
               ? DEMAND_WAIT
               : 0;
}

int reader_need_open(struct node *node, const struct demand *demand)
{
    const struct volume *volume = volume_of(node);
    if (content_is_local(node))
        return 0;
    if (goes_by_range(node)) {
        if (node->size > RANGES_SIZE_LIMIT)
            return -EFBIG;
        return volume->connectivity == CONNECTIVITY_OFFLINE && !content_blob(node)
                   ? connectivity_wait(volume, demand)
                   : 0;
    }
    if (!content_has(node, 0, node->size))
        return need_fetched(node, demand, 0, node->size);
    prefetch_note_hit(node);
    return need_confirmed(node, demand);
}

int reader_need_range(struct node *node, const struct demand *demand, uint64_t offset,
                      uint64_t size)
{
    struct blob *blob = content_is_local(node) ? NULL : content_blob(node);
    /* This finds out whether its file has been evicted. */
    const int fd = blob ? blob_fd(blob) : 0;
    if (fd < 0 && fd != -ENOENT)
        return fd;
    if (!content_has(node, offset, size))
        return need_fetched(node, demand, offset, size);
    if (blob && content_of(node)->ranges && !blob_is_whole(blob) && !node->file->writes.first &&
        node->names &&
        (!tree_revision(node) || (revision_is(node, REVISION_RANGED) && !node->claims)) &&
        !tree_moving_name(node) && offset < blob_size(blob) &&
        content_of(node)->failed < demand->since && volume_of(node)->traits.guest)
        ranges_fetch(node, demand, offset, size);
    return 0;
}

int reader_need_whole(struct node *node, struct demand *demand)
{
    const uint64_t generation = tree_file(node)->generation;
    if (demand->generation && demand->generation != generation &&
        clock_ms() - demand->started > RESTLESS_MS)
        return -EBUSY;
    demand->generation = generation;
    return reader_need_range(node, demand, 0, node->size);
}
