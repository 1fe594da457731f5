#include "core/net/upgrade.h"

#include "core/base/base64.h"
#include "core/base/random.h"
#include "core/base/text.h"

#include <nettle/sha1.h>
#include <string.h>
#include <strings.h>

static char *encode(const void *bytes, size_t length)
{
    struct buf text = {0};
    base64_encode(&text, bytes, length);
    return buf_take(&text);
}

char *upgrade_new_key(void)
{
    const uint64_t nonce[] = {random_u64(), random_u64()};
    return encode(nonce, sizeof nonce);
}

char *upgrade_accept(const char *key)
{
    char *salted = mem_format("%s258EAFA5-E914-47DA-95CA-C5AB0DC85B11", key);
    struct sha1_ctx hash;
    uint8_t digest[SHA1_DIGEST_SIZE];
    sha1_init(&hash);
    sha1_update(&hash, strlen(salted), (const uint8_t *)salted);
    sha1_digest(&hash, sizeof digest, digest);
    free(salted);
    return encode(digest, sizeof digest);
}

static bool names_websocket(const struct head *head)
{
    const char *protocol = head_get(head, "Upgrade");
    return text_equals_any_case(protocol, "websocket");
}

bool upgrade_is_granted(const struct head *response, const char *key)
{
    char *accept = upgrade_accept(key);
    const bool is_granted = response->status == 101 && names_websocket(response) &&
                            text_equals(head_get(response, "Sec-WebSocket-Accept"), accept);
    free(accept);
    return is_granted;
}

bool upgrade_grant(const struct head *request, struct buf *response)
{
    const char *key = head_get(request, "Sec-WebSocket-Key");
    if (!key || !request->wants_upgrade || !names_websocket(request))
        return false;
    char *accept = upgrade_accept(key);
    buf_printf(response,
               "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
               "Sec-WebSocket-Accept: %s\r\n\r\n",
               accept);
    free(accept);
    return true;
}
