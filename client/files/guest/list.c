#include "client/files/guest/guest.h"
#include "core/base/map.h"
#include "core/base/text.h"

enum { LISTING_BYTES_MAX = 128 * 1024 * 1024 };

struct children {
    struct files_child *items;
    size_t count;
    size_t capacity;
    const struct message_listing *head;
    struct file_entry last;
};

static int send_request(struct task *task, struct exchange *exchange,
                        const struct files_list_request *request, struct error *error)
{
    struct records *records = &exchange->records;
    pack_number(&records->draft, request->required);
    pack_number(&records->draft, request->extra_entries);
    int result = records_put(task, records, error);
    for (size_t i = 0; result == 0 && i < request->count; i++) {
        pack_text(&records->draft, request->directories[i].path);
        pack_number(&records->draft, request->directories[i].digest);
        result = records_put(task, records, error);
    }
    return result < 0 ? result : exchange_end_request(task, exchange, error);
}

/* A name that the guest lists twice, as it may while the directory changes, counts once. */
static void add_child(struct children *children, struct map *seen, struct unpack *in)
{
    char *name = message_unpack_name(in);
    struct files_child child = {.name = name, .entry = message_unpack_entry(in)};
    in->failed |= child.entry.type == FILE_ABSENT;
    if (children->head->is_relative)
        child.entry = message_unrelate(child.entry, &children->last, children->head->device);
    children->last = child.entry;
    if (map_put_text(seen, name, children)) {
        message_free_entry(&child.entry);
        free(name);
        return;
    }
    children->items =
        mem_grow(children->items, &children->capacity, children->count + 1, sizeof child);
    children->items[children->count++] = child;
}

static int receive_children(struct task *task, struct exchange *exchange, size_t count,
                            struct children *children, struct error *error)
{
    struct map *seen = map_new();
    size_t bytes = 0;
    int result = 0;
    for (size_t i = 0; result == 0 && i < count; i++) {
        struct unpack in;
        result = exchange_next(task, exchange, &in, error);
        if (result < 0)
            break;
        bytes += in.left;
        in.failed |= bytes > LISTING_BYTES_MAX;
        add_child(children, seen, &in);
        result = exchange_check(&in, error);
    }
    map_free(seen, NULL);
    return result;
}

static int receive_listing(struct task *task, struct exchange *exchange,
                           const struct files_list_request *request,
                           const struct message_listing *head, struct error *error)
{
    struct children children = {.head = head};
    const int result = receive_children(task, exchange, head->count, &children, error);
    const struct files_listing listing = {
        .path = head->path,
        .refusal = head->refusal,
        .watched = head->watched,
        .unchanged = head->unchanged,
        .digest = head->digest,
        .self = head->self,
        .children = children.items,
        .count = children.count,
    };
    if (result == 0)
        request->listed(request->context, &listing);
    for (size_t i = 0; i < children.count; i++) {
        free((char *)children.items[i].name);
        message_free_entry(&children.items[i].entry);
    }
    free(children.items);
    return result;
}

/* Whether the guest may send this as its listing number `done`; it is charged if it is an extra. */
static bool is_allowed(const struct files_list_request *request, const struct message_listing *head,
                       size_t done, size_t *entries_left)
{
    if (done < request->required) {
        const struct files_directory *asked = &request->directories[done];
        return text_equals(head->path, asked->path) && (!head->unchanged || asked->digest != 0);
    }
    const size_t cost = LARGER(head->count, 1U);
    if (cost > *entries_left)
        return false;
    *entries_left -= cost;
    return true;
}

static int talk(struct task *task, struct exchange *exchange, void *context, struct error *error)
{
    const struct files_list_request *request = context;
    size_t entries_left = request->extra_entries;
    int result = send_request(task, exchange, request, error);
    for (size_t done = 0; result == 0 && (done < request->required || entries_left > 0); done++) {
        struct unpack in;
        result = done < request->required ? exchange_next(task, exchange, &in, error)
                                          : records_next(task, &exchange->records, &in, error);
        if (result < 0)
            break;
        struct message_listing head = message_unpack_listing(&in);
        in.failed |= !is_allowed(request, &head, done, &entries_left);
        result = exchange_check(&in, error);
        if (result == 0)
            result = receive_listing(task, exchange, request, &head, error);
        free(head.path);
    }
    return result == -EPIPE ? 0 : result;
}

int guest_list(struct task *task, void *self, const struct access *access,
               const struct files_list_request *request, struct error *error)
{
    const enum wire_priority priority = access->intent == ACCESS_PREFETCH ? WIRE_BULK : WIRE_NORMAL;
    return exchange_run(task, self, access, SERVICE_FILES_LIST, priority, talk, (void *)request,
                        error);
}
