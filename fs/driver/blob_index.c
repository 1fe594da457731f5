#include "fs/driver/blob_index.h"

#include "fs/driver/volume.h"

#include <string.h>
#include <xxhash.h>

/* A new layout takes new numbers. */
enum sign { SIGN_INODE = 1, SIGN_PATH, SIGN_BODY };

struct index_entry {
    uint64_t key;
    uint64_t size;
};

static uint64_t key_by_number(enum sign sign, uint64_t number)
{
    return number ? XXH3_64bits_withSeed(&number, sizeof number, sign) : 0;
}

static uint64_t key_by_path(const struct node *node)
{
    if (!node->names)
        return 0;
    char *path = tree_path(node);
    const uint64_t key = XXH3_64bits_withSeed(path, strlen(path), SIGN_PATH);
    free(path);
    return key;
}

static struct index_entry read_post(const struct cache_folder *folder, uint64_t key)
{
    struct index_entry post = {0};
    struct buf bytes = {0};
    if (key && cache_load(folder, key, sizeof post, &bytes) == 0)
        memcpy(&post, bytes.data, sizeof post);
    buf_free(&bytes);
    return post;
}

void blob_index_add(const struct node *node, const struct blob *blob, const struct change *write)
{
    struct cache_folder *folder = volume_of(node)->cache;
    const struct index_entry post = {blob_key(blob), blob_size(blob)};
    if (post.size < BLOB_LARGE)
        return;
    const uint64_t keys[] = {key_by_number(SIGN_INODE, node->inode), key_by_path(node),
                             key_by_number(SIGN_BODY, write ? write->record.body : 0)};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (keys[i] && read_post(folder, keys[i]).key != post.key)
            cache_store(folder, keys[i], &post, sizeof post);
}

static struct blob *follow(struct cache_folder *folder, struct index_entry post)
{
    return post.size >= BLOB_LARGE ? blob_find(folder, post.key, post.size) : NULL;
}

struct blob *blob_index_find_base(const struct change *write, uint64_t size)
{
    struct cache_folder *folder = volume_of(write->node)->cache;
    const struct index_entry post = read_post(folder, key_by_number(SIGN_BODY, write->record.body));
    return post.size == size ? follow(folder, post) : NULL;
}

void blob_index_forget_base(const struct change *write)
{
    cache_remove(volume_of(write->node)->cache, key_by_number(SIGN_BODY, write->record.body));
}

struct blob *blob_index_find_earlier(const struct node *node)
{
    struct cache_folder *folder = volume_of(node)->cache;
    struct blob *blob = follow(folder, read_post(folder, key_by_number(SIGN_INODE, node->inode)));
    return blob ? blob : follow(folder, read_post(folder, key_by_path(node)));
}
