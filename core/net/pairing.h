/*
 * How a gateway that dials in and `easel listen` prove themselves to each other, on libsodium.
 *
 * Both know a secret: at first the pairing code, later the key that pairing gave. The gateway
 * offers a fresh X25519 key, the listener answers with its own and a MAC of both under the secret,
 * and the gateway ends with its MAC. A code has 128 random bits, so the MACs allow no guessing.
 */
#pragma once

#include "core/net/websocket.h"

enum { PAIRING_KEY_SIZE = 32, PAIRING_CODE_SIZE = 40, PAIRING_WRONG = -EKEYREJECTED };

struct pairing_secret {
    bool is_set;
    uint8_t bytes[PAIRING_KEY_SIZE];
};

struct pairing {
    struct pairing_secret code;
    struct pairing_secret key;
    const char *key_path; /* where the key is kept */
};

/* Reads the key, if there is one yet. */
int pairing_open(struct pairing *pairing, const char *key_path, struct error *error);
void pairing_make_code(struct pairing *pairing, char code[PAIRING_CODE_SIZE]);
int pairing_take_code(struct pairing *pairing, const char *code, struct error *error);

/*
 * The gateway's side and the listener's. Both fail with PAIRING_WRONG if the peer lacks the secret.
 * A success by the code stores a new key and forgets the code.
 */
int pairing_offer(struct task *task, struct websocket *socket, struct pairing *pairing,
                  struct error *error);
int pairing_answer(struct task *task, struct websocket *socket, struct pairing *pairing,
                   struct error *error);
