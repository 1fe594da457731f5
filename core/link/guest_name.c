#include "core/link/guest_name.h"

#include <inttypes.h>
#include <xxhash.h>

char *guest_name_of(const struct buf *binary)
{
    const XXH128_hash_t hash = XXH3_128bits(binary->data, binary->length);
    return mem_format(GUEST_NAME_PREFIX "-%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}
