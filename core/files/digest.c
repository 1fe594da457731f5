#include "core/files/digest.h"

#include <pthread.h>
#include <xxhash.h>

enum { POLYNOMIAL = 0x04C11DB7, SLICES = 8 };

/* steps[N][B] is the remainder of byte B followed by N zero bytes. Constant once filled. */
static uint32_t steps[SLICES][256];

static void fill_steps(void)
{
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t sum = byte << 24;
        for (size_t slice = 0; slice < SLICES; slice++) {
            for (int bit = 0; bit < 8; bit++)
                sum = (sum << 1) ^ (sum >> 31 ? POLYNOMIAL : 0);
            steps[slice][byte] = sum;
        }
    }
}

uint32_t digest_cksum_add(uint32_t sum, const void *bytes, size_t length)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, fill_steps);

    const uint8_t *at = bytes;
    for (; length >= SLICES; at += SLICES, length -= SLICES)
        sum = steps[7][at[0] ^ (sum >> 24)] ^ steps[6][at[1] ^ ((sum >> 16) & 0xff)] ^
              steps[5][at[2] ^ ((sum >> 8) & 0xff)] ^ steps[4][at[3] ^ (sum & 0xff)] ^
              steps[3][at[4]] ^ steps[2][at[5]] ^ steps[1][at[6]] ^ steps[0][at[7]];
    for (; length > 0; at++, length--)
        sum = (sum << 8) ^ steps[0][*at ^ (sum >> 24)];
    return sum;
}

uint32_t digest_cksum_finish(uint32_t sum, uint64_t total_length)
{
    for (; total_length > 0; total_length >>= 8) {
        const uint8_t byte = (uint8_t)total_length;
        sum = digest_cksum_add(sum, &byte, 1);
    }
    return ~sum;
}

struct file_expectation digest_expectation(const void *bytes, size_t length)
{
    return (struct file_expectation){
        .kind = EXPECT_CONTENT,
        .size = length,
        .hash = XXH3_64bits(bytes, length),
        .cksum = digest_cksum_finish(digest_cksum_add(0, bytes, length), length),
    };
}
