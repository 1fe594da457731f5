#include "core/files/hashing.h"

#include "core/base/file.h"

#include <xxhash.h>

enum { READ_SIZE = 256 * 1024 };

struct hashing {
    int fd;
    uint64_t size;
    uint64_t hash;
    int result;
};

static void hash_all(void *argument)
{
    struct hashing *hashing = argument;
    uint8_t *bytes = mem_resize(NULL, READ_SIZE, 1);
    XXH3_state_t *state = mem_require(XXH3_createState());
    XXH3_64bits_reset(state);
    for (uint64_t at = 0; hashing->result == 0 && at < hashing->size; at += READ_SIZE) {
        const size_t length = SMALLER(hashing->size - at, (uint64_t)READ_SIZE);
        hashing->result = file_read_at(hashing->fd, bytes, length, (int64_t)at, NULL);
        XXH3_64bits_update(state, bytes, length);
    }
    hashing->hash = XXH3_64bits_digest(state);
    XXH3_freeState(state);
    free(bytes);
}

int hashing_file(struct task *task, int fd, uint64_t size, uint64_t *hash)
{
    struct hashing hashing = {.fd = fd, .size = size};
    task_offload(task, hash_all, &hashing);
    *hash = hashing.hash;
    return hashing.result;
}
