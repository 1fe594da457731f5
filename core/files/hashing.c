#include "core/files/hashing.h"

#include "core/base/file.h"
#include "core/files/digest.h"

#include <xxhash.h>

enum {
    READ_SIZE = 256 * 1024, /* so much is read on the loop, and more off it */
    TURN_SIZE = 64 << 20,   /* between looks at whether the task is cancelled */
};

struct hashing {
    int fd;
    uint64_t at;
    uint64_t end;
    XXH3_state_t *state; /* NULL for a cksum */
    uint32_t sum;
    int result;
};

static void take_turn(void *argument)
{
    struct hashing *hashing = argument;
    const uint64_t end = hashing->at + SMALLER(hashing->end - hashing->at, (uint64_t)TURN_SIZE);
    uint8_t *bytes = mem_resize(NULL, SMALLER(end - hashing->at, (uint64_t)READ_SIZE), 1);
    while (hashing->result == 0 && hashing->at < end) {
        const size_t length = SMALLER(end - hashing->at, (uint64_t)READ_SIZE);
        hashing->result = file_read_at(hashing->fd, bytes, length, (int64_t)hashing->at, NULL);
        if (hashing->state)
            XXH3_64bits_update(hashing->state, bytes, length);
        else
            hashing->sum = digest_cksum_add(hashing->sum, bytes, length);
        hashing->at += length;
    }
    free(bytes);
}

static int hash_all(struct task *task, struct hashing *hashing)
{
    for (bool is_first = true; hashing->result == 0 && hashing->at < hashing->end;
         is_first = false) {
        if (!is_first && task_is_cancelled(task))
            return -ECANCELED;
        if (hashing->end - hashing->at <= READ_SIZE)
            take_turn(hashing);
        else
            task_offload(task, take_turn, hashing);
    }
    return hashing->result;
}

int hashing_file(struct task *task, int fd, uint64_t size, uint64_t *hash)
{
    struct hashing hashing = {.fd = fd, .end = size, .state = mem_require(XXH3_createState())};
    XXH3_64bits_reset(hashing.state);
    const int result = hash_all(task, &hashing);
    *hash = XXH3_64bits_digest(hashing.state);
    XXH3_freeState(hashing.state);
    return result;
}

int hashing_cksum(struct task *task, int fd, uint64_t offset, uint64_t size, uint32_t *cksum)
{
    struct hashing hashing = {.fd = fd, .at = offset, .end = offset + size};
    const int result = hash_all(task, &hashing);
    *cksum = digest_cksum_finish(hashing.sum, size);
    return result;
}
