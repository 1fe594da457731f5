#include "core/net/pairing.h"

#include "core/base/file.h"
#include "core/base/pack.h"
#include "core/base/text.h"

#include <sodium.h>
#include <stdio.h>
#include <string.h>

#define KEY_FILE_START "easel pairing key 1\n"

enum { VERSION = 1, CODE_BYTES = 16, STEP_MS = 10000, SIZE = PAIRING_KEY_SIZE };
enum purpose { BY_LISTENER = 1, BY_GATEWAY, FOR_KEY };

/* What the MACs cover. */
struct transcript {
    uint8_t purpose;
    uint8_t by_code;
    uint8_t gateway[SIZE];
    uint8_t listener[SIZE];
    uint8_t shared[SIZE];
};

static void seal(uint8_t mac[SIZE], struct transcript *transcript, enum purpose purpose,
                 const struct pairing_secret *secret)
{
    transcript->purpose = (uint8_t)purpose;
    crypto_generichash(mac, SIZE, (const uint8_t *)transcript, sizeof(*transcript), secret->bytes,
                       SIZE);
}

static bool is_sealed(const uint8_t mac[SIZE], struct transcript *transcript, enum purpose purpose,
                      const struct pairing_secret *secret)
{
    uint8_t expected[SIZE];
    seal(expected, transcript, purpose, secret);
    return secret->is_set && sodium_memcmp(mac, expected, SIZE) == 0;
}

int pairing_open(struct pairing *pairing, const char *key_path, struct error *error)
{
    *pairing = (struct pairing){.key_path = key_path};
    if (sodium_init() < 0)
        return error_set(error, EIO, "libsodium cannot start");
    struct buf stored = {0};
    int result = file_read(key_path, BUFSIZ, &stored, error);
    pairing->key.is_set = stored.length == strlen(KEY_FILE_START) + SIZE &&
                          text_starts_with(buf_text(&stored), KEY_FILE_START);
    if (pairing->key.is_set)
        memcpy(pairing->key.bytes, stored.data + strlen(KEY_FILE_START), SIZE);
    else if (result == 0)
        result = error_set(error, EBADMSG,
                           "%s is damaged or from a newer easel: upgrade, or remove it and pair "
                           "again",
                           key_path);
    buf_free(&stored);
    return result == -ENOENT ? 0 : result;
}

static void set_code(struct pairing *pairing, const uint8_t bytes[CODE_BYTES])
{
    crypto_generichash(pairing->code.bytes, SIZE, bytes, CODE_BYTES, NULL, 0);
    pairing->code.is_set = true;
}

void pairing_make_code(struct pairing *pairing, char code[PAIRING_CODE_SIZE])
{
    uint8_t bytes[CODE_BYTES];
    randombytes_buf(bytes, sizeof(bytes));
    set_code(pairing, bytes);
    for (size_t group = 0; group < CODE_BYTES / 2; group++) {
        sodium_bin2hex(code + group * 5, 5, bytes + group * 2, 2);
        code[group * 5 + 4] = group + 1 < CODE_BYTES / 2 ? '-' : '\0';
    }
}

int pairing_take_code(struct pairing *pairing, const char *code, struct error *error)
{
    uint8_t bytes[CODE_BYTES];
    size_t length = 0;
    if (sodium_hex2bin(bytes, sizeof(bytes), code, strlen(code), "- \r\n", &length, NULL) < 0 ||
        length != CODE_BYTES)
        return error_set(error, EINVAL, "that is not a pairing code: 'easel listen' prints one");
    set_code(pairing, bytes);
    return 0;
}

static int keep_key(struct pairing *pairing, struct transcript *transcript, struct error *error)
{
    seal(pairing->key.bytes, transcript, FOR_KEY, &pairing->code);
    pairing->key.is_set = true;
    pairing->code = (struct pairing_secret){0};
    struct buf stored = {0};
    buf_append_text(&stored, KEY_FILE_START);
    buf_append(&stored, pairing->key.bytes, SIZE);
    const int result = file_replace(pairing->key_path, stored.data, stored.length, error);
    buf_free(&stored);
    return result;
}

/* Every message is the version, a flag and two values. */
struct step {
    bool flag;
    uint8_t public_key[SIZE];
    uint8_t mac[SIZE];
};

static void send_step(struct websocket *socket, const struct step *step)
{
    struct buf message = {0};
    pack_number(&message, VERSION);
    pack_number(&message, step->flag);
    buf_append(&message, step->public_key, SIZE);
    buf_append(&message, step->mac, SIZE);
    websocket_send(socket, message.data, message.length, false);
    buf_free(&message);
}

static int receive_step(struct task *task, struct websocket *socket, struct step *step,
                        struct error *error)
{
    struct buf message = {0};
    int result = websocket_receive(task, socket, clock_ms() + STEP_MS, &message, error);
    struct unpack in = unpack_start(message.data, message.length);
    const uint64_t version = unpack_number(&in);
    step->flag = unpack_at_most(&in, 1);
    if (result == 0 && (version != VERSION || in.left != 2 * (size_t)SIZE))
        result = error_set(error, EPROTO, "the peer is not this version of easel: upgrade both");
    if (result == 0) {
        memcpy(step->public_key, in.at, SIZE);
        memcpy(step->mac, in.at + SIZE, SIZE);
    }
    buf_free(&message);
    return result;
}

static int refuse(bool by_code, struct error *error)
{
    return error_set(error, PAIRING_WRONG, "the %s: pair with the code that 'easel listen' shows",
                     by_code ? "pairing code is wrong or used up" : "two ends have different keys");
}

int pairing_offer(struct task *task, struct websocket *socket, struct pairing *pairing,
                  struct error *error)
{
    struct transcript transcript = {.by_code = pairing->code.is_set};
    const struct pairing_secret *secret = transcript.by_code ? &pairing->code : &pairing->key;
    uint8_t private_key[SIZE];
    struct step step = {.flag = transcript.by_code};
    crypto_kx_keypair(step.public_key, private_key);
    memcpy(transcript.gateway, step.public_key, SIZE);
    send_step(socket, &step);
    int result = receive_step(task, socket, &step, error);
    if (result < 0)
        return result;
    memcpy(transcript.listener, step.public_key, SIZE);
    if (crypto_scalarmult(transcript.shared, private_key, transcript.listener) < 0 ||
        !is_sealed(step.mac, &transcript, BY_LISTENER, secret))
        return refuse(transcript.by_code, error);
    seal(step.mac, &transcript, BY_GATEWAY, secret);
    send_step(socket, &step);
    /* Only the listener's last word says that it has the key too. */
    result = receive_step(task, socket, &step, error);
    return result == 0 && transcript.by_code ? keep_key(pairing, &transcript, error) : result;
}

int pairing_answer(struct task *task, struct websocket *socket, struct pairing *pairing,
                   struct error *error)
{
    struct step step;
    int result = receive_step(task, socket, &step, error);
    if (result < 0)
        return result;
    struct transcript transcript = {.by_code = step.flag};
    const struct pairing_secret *secret = transcript.by_code ? &pairing->code : &pairing->key;
    uint8_t private_key[SIZE];
    memcpy(transcript.gateway, step.public_key, SIZE);
    crypto_kx_keypair(step.public_key, private_key);
    memcpy(transcript.listener, step.public_key, SIZE);
    if (crypto_scalarmult(transcript.shared, private_key, transcript.gateway) < 0)
        return refuse(transcript.by_code, error);
    seal(step.mac, &transcript, BY_LISTENER, secret);
    send_step(socket, &step);
    result = receive_step(task, socket, &step, error);
    if (result == -ECANCELED)
        return result;
    if (result < 0 || !is_sealed(step.mac, &transcript, BY_GATEWAY, secret))
        return refuse(transcript.by_code, error);
    result = transcript.by_code ? keep_key(pairing, &transcript, error) : 0;
    if (result == 0)
        send_step(socket, &(struct step){0});
    return result;
}
