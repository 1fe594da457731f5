/* Content through the guest: small files, ranges, and kept versions. */
#include "client/files/guest/guest.h"
#include "client/sandbox/endpoints.h"
#include "core/base/file.h"

struct fetching {
    const char *const *paths;
    size_t count;
    size_t done;
    void (*fetched)(void *context, const struct files_content *content);
    void *context;
};

static int take_content(struct fetching *fetching, struct unpack *in, struct error *error)
{
    struct files_content content = {.index = fetching->done, .refusal = message_unpack_refusal(in)};
    content.entry = message_unpack_entry(in);
    message_free_entry(&content.entry);
    content.data = unpack_bytes(in, &content.size);
    if (content.refusal == 0)
        in->failed |= content.entry.type != FILE_REGULAR || content.entry.size != content.size ||
                      content.size >= FILES_SMALL_MAX;
    else if (content.refusal != EFBIG || content.entry.size < FILES_SMALL_MAX)
        content = (struct files_content){.index = content.index, .refusal = content.refusal};
    const int result = exchange_check(in, error);
    if (result == 0) {
        fetching->fetched(fetching->context, &content);
        fetching->done++;
    }
    return result;
}

static int talk_fetch(struct task *task, struct exchange *exchange, void *context,
                      struct error *error)
{
    struct fetching *fetching = context;
    int result = 0;
    for (size_t i = fetching->done; result == 0 && i < fetching->count; i++) {
        pack_text(&exchange->records.draft, fetching->paths[i]);
        result = records_put(task, &exchange->records, error);
    }
    if (result == 0)
        result = exchange_end_request(task, exchange, error);
    while (result == 0 && fetching->done < fetching->count) {
        struct unpack in;
        result = exchange_next(task, exchange, &in, error);
        if (result == 0)
            result = take_content(fetching, &in, error);
    }
    return result;
}

int guest_fetch(struct task *task, void *self, const struct access *access,
                const char *const *paths, size_t count,
                void (*fetched)(void *context, const struct files_content *content), void *context,
                struct error *error)
{
    struct fetching fetching = {paths, count, 0, fetched, context};
    const enum wire_priority priority = access->intent == ACCESS_PREFETCH ? WIRE_BULK : WIRE_NORMAL;
    return exchange_run(task, self, access, SERVICE_FILES_FETCH, priority, talk_fetch, &fetching,
                        error);
}

struct reading {
    struct files_range *range;
    bool is_kept;
    bool avoids_endpoints;
    bool must_repeat;
    struct error local_failure; /* of this machine's disk, whose code the caller gets as it is */
};

static int take_bytes(struct reading *reading, struct unpack *in, struct error *error)
{
    struct files_range *range = reading->range;
    const size_t length = in->left;
    in->failed |= length == 0 || length > range->size - range->received;
    in->left = 0;
    int result = exchange_check(in, error);
    if (result == 0)
        result = file_write_at(range->fd, in->at, length,
                               (int64_t)(range->offset + range->received), &reading->local_failure);
    range->received += length;
    if (result == 0 && range->progress.moved)
        range->progress.moved(range->progress.context, range->received);
    return result;
}

/* Whatever keeps the endpoints from serving it, the link still can. */
static int take_staged(struct task *task, struct exchange *exchange, struct reading *reading,
                       struct unpack *in, struct error *error)
{
    struct files_range *range = reading->range;
    char *path = message_unpack_absolute_path(in);
    const uint64_t size = unpack_at_most(in, range->size);
    in->failed |= reading->avoids_endpoints || range->received > 0 || size == 0;
    const int result = exchange_check(in, error);
    if (result == 0) {
        struct body_sink sink = {
            .fd = range->fd,
            .offset = range->offset,
            .limit = size,
            .progress = range->progress,
        };
        reading->must_repeat = endpoints_read(task, exchange->files->sandbox, exchange->access,
                                              path, &sink, NULL) < 0 ||
                               sink.size != size;
        range->received = size;
    }
    free(path);
    return result;
}

static void take_version(struct files_range *range, struct unpack *in)
{
    range->refusal = message_unpack_refusal(in);
    range->entry = message_unpack_entry(in);
    message_free_entry(&range->entry);
    in->failed |= range->refusal == 0 && range->entry.type != FILE_REGULAR;
}

static int talk_read(struct task *task, struct exchange *exchange, void *context,
                     struct error *error)
{
    struct reading *reading = context;
    struct files_range *range = reading->range;
    reading->avoids_endpoints |= range->size < FILES_SMALL_MAX || !exchange_has_endpoints(exchange);
    range->received = 0;
    struct buf *request = &exchange->records.draft;
    pack_number(request, reading->is_kept);
    pack_text(request, range->path);
    pack_number(request, range->offset);
    pack_number(request, range->size);
    pack_number(request, !reading->avoids_endpoints);
    int result = exchange_end_request(task, exchange, error);
    while (result == 0 && !reading->must_repeat) {
        struct unpack in;
        result = exchange_next(task, exchange, &in, error);
        if (result < 0)
            break;
        const uint64_t kind = unpack_at_most(&in, READ_END);
        if (kind == READ_END) {
            take_version(range, &in);
            range->is_torn = in.left > 0 && unpack_at_most(&in, 1);
            return exchange_check(&in, error);
        }
        result = kind == READ_STAGED ? take_staged(task, exchange, reading, &in, error)
                                     : take_bytes(reading, &in, error);
    }
    return result;
}

static int read_range(struct task *task, struct guest_files *files, const struct access *access,
                      struct files_range *range, bool is_kept, struct error *error)
{
    const bool is_bulk = access->intent == ACCESS_PREFETCH || range->size >= FILES_SMALL_MAX;
    struct reading reading = {.range = range, .is_kept = is_kept};
    int result = 0;
    do {
        reading.avoids_endpoints = reading.must_repeat;
        reading.must_repeat = false;
        result = exchange_run(task, files, access, SERVICE_FILES_READ,
                              is_bulk ? WIRE_BULK : WIRE_NORMAL, talk_read, &reading, error);
    } while (result == 0 && reading.must_repeat);
    return reading.local_failure.code != 0 ? error_from(error, &reading.local_failure) : result;
}

static int talk_hashes(struct task *task, struct exchange *exchange, void *context,
                       struct error *error)
{
    struct files_range *range = context;
    const size_t wanted = range->size / FILES_BLOCK_SIZE;
    pack_text(&exchange->records.draft, range->path);
    pack_number(&exchange->records.draft, range->offset / FILES_BLOCK_SIZE);
    pack_number(&exchange->records.draft, wanted);
    struct unpack in;
    int result = exchange_end_request(task, exchange, error);
    if (result == 0)
        result = exchange_next(task, exchange, &in, error);
    /* A guest of the first release has no such service. */
    if (result < 0)
        return result == -ENOSYS ? 0 : result;
    take_version(range, &in);
    const size_t count = unpack_at_most(&in, wanted);
    for (size_t i = 0; i < count; i++)
        range->hashes[i] = unpack_number(&in);
    return exchange_check(&in, error);
}

int guest_read(struct task *task, void *self, const struct access *access,
               struct files_range *range, struct error *error)
{
    if (range->hashes)
        return exchange_run(task, self, access, SERVICE_FILES_HASHES, WIRE_NORMAL, talk_hashes,
                            range, error);
    return read_range(task, self, access, range, false, error);
}

int guest_kept_read(struct task *task, void *self, const struct access *access,
                    struct files_kept_id id, int fd, struct error *error)
{
    char *name = message_kept_name(id.journal, id.number);
    struct files_range range = {.path = name, .size = FILES_RANGE_MAX, .fd = fd};
    int result = 0;
    do {
        range.offset += range.received;
        result = read_range(task, self, access, &range, true, error);
        if (result == 0 && range.refusal != 0)
            result = error_set(error, range.refusal, "that version is not to be had: %s",
                               uv_strerror(-range.refusal));
        else if (result == 0 && LARGER(range.entry.size, range.offset) > FILE_KEPT_BYTES)
            result = error_set(error, EFBIG, "that version is over %d MiB", FILE_KEPT_BYTES >> 20);
    } while (result == 0 && range.received == range.size);
    free(name);
    return result;
}

struct kept_listing {
    void (*found)(void *context, const struct files_kept *kept);
    void *context;
};

static int talk_kept(struct task *task, struct exchange *exchange, void *context,
                     struct error *error)
{
    const struct kept_listing *listing = context;
    int result = 0;
    for (size_t count = 0; result == 0 && count < FILES_KEPT_MAX; count++) {
        struct unpack in;
        result = records_next(task, &exchange->records, &in, error);
        if (result < 0)
            break;
        struct files_kept kept = {.id.journal = unpack_number(&in)};
        kept.id.number = unpack_number(&in);
        kept.time = unpack_signed(&in);
        char *path = message_unpack_path(&in);
        kept.path = path;
        in.failed |= path[0] == '\0';
        result = exchange_check(&in, error);
        if (result == 0)
            listing->found(listing->context, &kept);
        free(path);
    }
    return result == -EPIPE ? 0 : result;
}

int guest_kept_list(struct task *task, void *self, const struct access *access,
                    void (*found)(void *context, const struct files_kept *kept), void *context,
                    struct error *error)
{
    struct kept_listing listing = {found, context};
    return exchange_run(task, self, access, SERVICE_FILES_KEPT, WIRE_NORMAL, talk_kept, &listing,
                        error);
}

static int talk_drop(struct task *task, struct exchange *exchange, void *name, struct error *error)
{
    struct unpack in;
    pack_text(&exchange->records.draft, name);
    int result = exchange_end_request(task, exchange, error);
    if (result == 0)
        result = exchange_next(task, exchange, &in, error);
    if (result < 0)
        return result;
    const int refusal = message_unpack_refusal(&in);
    if (refusal != 0)
        return error_set(error, EIO, "cannot drop that version: %s", uv_strerror(-refusal));
    return exchange_check(&in, error);
}

int guest_kept_drop(struct task *task, void *self, const struct access *access,
                    struct files_kept_id id, struct error *error)
{
    char *name = message_kept_name(id.journal, id.number);
    const int result =
        exchange_run(task, self, access, SERVICE_FILES_DROP, WIRE_NORMAL, talk_drop, name, error);
    free(name);
    return result;
}
