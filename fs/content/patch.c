#include "fs/content/patch.h"

#include "core/base/file.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FORMAT_VERSION = 1, COPY_PIECE = 1 << 20 };

#define RESIZE UINT64_MAX /* an entry of this size says that the file now ends at its offset */
#define OFFSET_LIMIT (UINT64_C(1) << 60)

struct head {
    char magic[8];
    uint64_t name;
    uint64_t version;
};

/* Its bytes follow it. */
struct entry {
    uint64_t offset;
    uint64_t size;
};

static struct head head_of(uint64_t name)
{
    return (struct head){"easel-p", name, FORMAT_VERSION};
}

static struct patch unchanged(uint64_t source_size)
{
    return (struct patch){.kept = source_size, .size = source_size, .length = sizeof(struct head)};
}

static uint64_t end_of(const struct extent *extent)
{
    return extent->offset + extent->size;
}

/* The first extent that ends after `offset`; else the count. */
static size_t find(const struct patch *patch, uint64_t offset)
{
    size_t low = 0, high = patch->count;
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (end_of(&patch->extents[middle]) > offset)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

/* NULL unless that byte has been written. */
static const struct extent *extent_at(const struct patch *patch, uint64_t offset)
{
    const size_t index = find(patch, offset);
    return index < patch->count && patch->extents[index].offset <= offset ? &patch->extents[index]
                                                                          : NULL;
}

static struct extent clip(const struct extent *extent, struct span span)
{
    const uint64_t start = LARGER(extent->offset, span.start);
    const uint64_t end = SMALLER(end_of(extent), span.end);
    return (struct extent){start, end > start ? end - start : 0,
                           extent->at + (start - extent->offset)};
}

/* Puts `added`, unless it is empty, in the place of all that lies in `span`. */
static void replace(struct patch *patch, struct span span, struct extent added)
{
    const size_t first = find(patch, span.start);
    size_t past = first;
    while (past < patch->count && patch->extents[past].offset < span.end)
        past++;
    struct extent parts[] = {{0}, added, {0}};
    if (past > first) {
        parts[0] = clip(&patch->extents[first], (struct span){0, span.start});
        parts[2] = clip(&patch->extents[past - 1], (struct span){span.end, UINT64_MAX});
    }
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].size > 0)
            parts[count++] = parts[i];
    patch->extents = mem_grow(patch->extents, &patch->capacity, patch->count + 2, sizeof added);
    memmove(patch->extents + first + count, patch->extents + past,
            (patch->count - past) * sizeof added);
    memcpy(patch->extents + first, parts, count * sizeof added);
    patch->count = patch->count - (past - first) + count;
}

static void note_write(struct patch *patch, struct extent written)
{
    replace(patch, (struct span){written.offset, end_of(&written)}, written);
    patch->size = LARGER(patch->size, end_of(&written));
    patch->length = written.at + written.size;
    patch->last = written;
}

static void note_resize(struct patch *patch, uint64_t size)
{
    replace(patch, (struct span){size, UINT64_MAX}, (struct extent){0});
    patch->kept = SMALLER(patch->kept, size);
    patch->size = size;
    patch->length += sizeof(struct entry);
    patch->last = (struct extent){0};
}

int patch_begin(struct patch *patch, int fd, uint64_t name, uint64_t source_size)
{
    const struct head head = head_of(name);
    *patch = unchanged(source_size);
    return file_write_at(fd, &head, sizeof head, 0, NULL);
}

bool patch_is_log(int fd, uint64_t name)
{
    const struct head expected = head_of(name);
    struct head head;
    return file_read_at(fd, &head, sizeof head, 0, NULL) == 0 &&
           memcmp(&head, &expected, offsetof(struct head, version)) == 0;
}

int patch_load(struct patch *patch, int fd, uint64_t length, uint64_t source_size)
{
    *patch = unchanged(source_size);
    struct head head = {0};
    struct stat status = {0};
    int result = fstat(fd, &status) < 0 ? -errno : file_read_at(fd, &head, sizeof head, 0, NULL);
    if (result != 0)
        return result;
    if (head.version != FORMAT_VERSION)
        return -EPROTONOSUPPORT;
    length = SMALLER(length, (uint64_t)status.st_size);
    for (struct entry entry; patch->length + sizeof entry <= length;) {
        if ((result = file_read_at(fd, &entry, sizeof entry, (int64_t)patch->length, NULL)) < 0)
            return result;
        const uint64_t at = patch->length + sizeof entry;
        if (entry.offset > OFFSET_LIMIT || entry.size == 0)
            break;
        if (entry.size == RESIZE)
            note_resize(patch, entry.offset);
        else if (at < length)
            note_write(patch, (struct extent){entry.offset, SMALLER(entry.size, length - at), at});
        else
            break;
    }
    return 0;
}

struct patch patch_of_append(uint64_t source_size, uint64_t length)
{
    struct patch patch = unchanged(source_size);
    note_write(&patch, (struct extent){source_size, length, 0});
    return patch;
}

void patch_free(struct patch *patch)
{
    free(patch->extents);
    *patch = (struct patch){0};
}

static int write_entry(int fd, struct extent written)
{
    const struct entry entry = {written.offset, written.size};
    return file_write_at(fd, &entry, sizeof entry, (int64_t)(written.at - sizeof entry), NULL);
}

static int take_back(const struct patch *patch, int fd)
{
    if (ftruncate(fd, (off_t)patch->length) < 0)
        return -errno;
    return patch->last.size > 0 ? write_entry(fd, patch->last) : 0;
}

/* The entry goes first, so that the bytes of a write that is cut short never pass for entries. */
int patch_write(struct patch *patch, int fd, const void *bytes, size_t length, uint64_t offset)
{
    if (length == 0)
        return 0;
    const struct extent *around = extent_at(patch, offset);
    if (around && offset + length <= end_of(around))
        return file_write_at(fd, bytes, length, (int64_t)(around->at + offset - around->offset),
                             NULL);
    const bool goes_on = patch->last.size > 0 && end_of(&patch->last) == offset;
    struct extent written =
        goes_on ? patch->last : (struct extent){offset, 0, patch->length + sizeof(struct entry)};
    const uint64_t at = written.at + written.size;
    written.size += length;
    int result = write_entry(fd, written);
    if (result == 0)
        result = file_write_at(fd, bytes, length, (int64_t)at, NULL);
    if (result == 0)
        note_write(patch, written);
    else
        take_back(patch, fd);
    return result;
}

int patch_resize(struct patch *patch, int fd, uint64_t size)
{
    const struct entry entry = {size, RESIZE};
    const int result = file_write_at(fd, &entry, sizeof entry, (int64_t)patch->length, NULL);
    if (result == 0)
        note_resize(patch, size);
    return result;
}

bool patch_touches(const struct patch *patch, struct span span)
{
    const size_t index = find(patch, span.start);
    return index < patch->count && patch->extents[index].offset < span.end;
}

struct span patch_narrow(const struct patch *patch, struct span span)
{
    span.end = SMALLER(span.end, patch->kept);
    for (const struct extent *at; span.start < span.end && (at = extent_at(patch, span.start));)
        span.start = end_of(at);
    for (const struct extent *at; span.start < span.end && (at = extent_at(patch, span.end - 1));)
        span.end = at->offset;
    return span.start < span.end ? span : (struct span){0, 0};
}

int patch_overlay(const struct patch *patch, int fd, struct span span, uint8_t *bytes)
{
    const uint64_t zeros = LARGER(patch->kept, span.start);
    if (zeros < span.end)
        memset(bytes + (zeros - span.start), 0, span.end - zeros);
    int result = 0;
    for (size_t i = find(patch, span.start);
         result == 0 && i < patch->count && patch->extents[i].offset < span.end; i++) {
        const struct extent part = clip(&patch->extents[i], span);
        result =
            file_read_at(fd, bytes + (part.offset - span.start), part.size, (int64_t)part.at, NULL);
    }
    return result;
}

int patch_apply(const struct patch *patch, int fd, int target)
{
    if (ftruncate(target, (off_t)patch->kept) < 0 || ftruncate(target, (off_t)patch->size) < 0)
        return -errno;
    uint8_t *bytes = mem_resize(NULL, COPY_PIECE, 1);
    int result = 0;
    for (size_t i = 0; i < patch->count; i++) {
        const struct extent *extent = &patch->extents[i];
        for (uint64_t done = 0; done < extent->size && result == 0; done += COPY_PIECE) {
            const size_t length = SMALLER(extent->size - done, (uint64_t)COPY_PIECE);
            if ((result = file_read_at(fd, bytes, length, (int64_t)(extent->at + done), NULL)) == 0)
                result =
                    file_write_at(target, bytes, length, (int64_t)(extent->offset + done), NULL);
        }
    }
    free(bytes);
    return result;
}

void patch_describe(const struct patch *patch, struct file_operation *put)
{
    struct file_piece *pieces = mem_alloc(2 * patch->count + 2, sizeof *pieces);
    size_t count = 0;
    uint64_t done = 0;
    for (size_t i = 0; i <= patch->count; i++) {
        const struct extent next =
            i < patch->count ? patch->extents[i] : (struct extent){.offset = patch->size};
        const uint64_t kept = SMALLER(LARGER(patch->kept, done), next.offset);
        if (kept > done)
            pieces[count++] =
                (struct file_piece){.from_source = true, .offset = done, .size = kept - done};
        if (next.offset > kept)
            pieces[count++] = (struct file_piece){.is_hole = true, .size = next.offset - kept};
        if (next.size > 0)
            pieces[count++] = (struct file_piece){.offset = next.at, .size = next.size};
        done = end_of(&next);
    }
    put->is_ranged = true;
    put->size = patch->size;
    put->delta = (struct file_delta){put->path, pieces, count};
}
