/* The file services' bundles and records. What passes a reader must be safe to use. */
#include "tests/fuzz/fuzz.h"

#include "core/files/messages.h"
#include "core/wire/bundle.h"

#include <assert.h>
#include <string.h>

static void assert_contained(const char *path)
{
    char *wrapped = mem_format("/%s/", path);
    assert(path[0] != '/' && !strstr(wrapped, "/../"));
    free(wrapped);
}

static void read_as_child(struct unpack in)
{
    char *name = message_unpack_name(&in);
    struct file_entry entry = message_unpack_entry(&in);
    if (!in.failed) {
        assert(name[0] != '\0' && !strchr(name, '/'));
        assert_contained(name);
        assert((entry.type == FILE_SYMLINK) == (entry.target != NULL));
        struct buf again = {0};
        message_pack_entry(&again, &entry);
        struct unpack copy = unpack_start(again.data, again.length);
        struct file_entry same = message_unpack_entry(&copy);
        assert(unpack_done(&copy) && same.ctime == entry.ctime && same.stamp == entry.stamp);
        message_free_entry(&same);
        buf_free(&again);
    }
    message_free_entry(&entry);
    free(name);
}

static void read_as_listing(struct unpack in)
{
    const struct message_listing listing = message_unpack_listing(&in);
    if (!in.failed)
        assert_contained(listing.path);
    assert(listing.count <= MESSAGE_DIRECTORY_MAX);
    free(listing.path);
}

static void read_as_operation(struct unpack in)
{
    struct file_operation operation = message_unpack_operation(&in);
    if (!in.failed) {
        assert_contained(operation.path);
        assert_contained(operation.predecessor);
    }
    message_free_operation(&operation);
}

static void read_records(const uint8_t *data, size_t size)
{
    for (struct unpack all = unpack_start(data, size); all.left > 0 && !all.failed;) {
        size_t length = 0;
        const uint8_t *bytes = unpack_bytes(&all, &length);
        struct unpack in = unpack_start(bytes, length);
        read_as_child(in);
        read_as_listing(in);
        read_as_operation(in);
        message_unpack_result(&in);
        free(message_unpack_absolute_path(&in));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct buf message = {0};
    struct buf records = {0};
    buf_append(&message, data, size);
    if (bundle_open(&message, &records, NULL) == 0)
        read_records(records.data, records.length);
    assert(records.length <= BUNDLE_SIZE_MAX);
    buf_free(&message);
    buf_free(&records);
    return 0;
}
