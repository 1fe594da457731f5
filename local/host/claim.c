#include "local/host/claim.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/places.h"
#include "core/net/host_file.h"
#include "core/task/lock.h"
#include "local/common/json.h"

#include <arpa/inet.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ADDRESS_LIMIT = 4096 };

struct claim {
    char *data_folder;
    char *runtime_folder;
    char *data_lock_path;
    char *runtime_lock_path;
    char *address_path;
    char *address;
    int data_lock;
    int runtime_lock;
};

int claim_new(struct claim **claim, struct error *error)
{
    struct claim *made = MEM_NEW(struct claim);
    made->data_lock = made->runtime_lock = -1;
    int result = places_directory(PLACE_DATA, "local", &made->data_folder, error);
    if (result == 0)
        result = places_directory(PLACE_RUNTIME, "local", &made->runtime_folder, error);
    if (result < 0) {
        claim_free(made);
        return result;
    }
    made->data_lock_path = path_join(made->data_folder, "sandboxes.lock");
    made->runtime_lock_path = path_join(made->runtime_folder, "host.lock");
    made->address_path = path_join(made->runtime_folder, "host.json");
    *claim = made;
    return 0;
}

void claim_free(struct claim *claim)
{
    if (!claim)
        return;
    file_close(&claim->data_lock);
    file_close(&claim->runtime_lock);
    free(claim->data_folder);
    free(claim->runtime_folder);
    free(claim->data_lock_path);
    free(claim->runtime_lock_path);
    free(claim->address_path);
    free(claim->address);
    free(claim);
}

const char *claim_data_folder(const struct claim *claim)
{
    return claim->data_folder;
}

const char *claim_runtime_folder(const struct claim *claim)
{
    return claim->runtime_folder;
}

int claim_take(struct claim *claim, struct error *error)
{
    int result = lock_try(claim->data_lock_path, &claim->data_lock, error);
    if (result < 0)
        return result;
    /* A killed host leaves its address, which must be gone before the lock vouches for it. */
    if (!lock_is_held(claim->runtime_lock_path))
        unlink(claim->address_path);
    result = lock_try(claim->runtime_lock_path, &claim->runtime_lock, error);
    if (result < 0)
        file_close(&claim->data_lock);
    return result;
}

static bool is_listening(int port)
{
    const struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons((uint16_t)port),
        .sin_addr = {htonl(INADDR_LOOPBACK)},
    };
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool listens = connect(fd, (const struct sockaddr *)&address, sizeof address) == 0;
    file_close(&fd);
    return listens;
}

bool claim_is_served(const struct claim *claim)
{
    struct buf text = {0};
    if (lock_is_held(claim->runtime_lock_path))
        file_read(claim->address_path, ADDRESS_LIMIT, &text, NULL);
    cJSON *address = cJSON_Parse(buf_text(&text));
    const int port = json_integer(address, "port", 0);
    cJSON_Delete(address);
    buf_free(&text);
    return port > 0 && is_listening(port);
}

static int write_address(const struct claim *claim, struct error *error)
{
    return file_replace(claim->address_path, claim->address, strlen(claim->address), error);
}

int claim_publish(struct claim *claim, uint16_t port, const char *token, struct error *error)
{
    claim->address =
        mem_format("{\"version\":%d,\"revision\":%d,\"port\":%u,\"token\":\"%s\",\"pid\":%d}\n",
                   HOST_FILE_VERSION, HOST_REVISION, port, token, getpid());
    return write_address(claim, error);
}

static bool is_deleted(int fd)
{
    struct stat status;
    return fstat(fd, &status) < 0 || status.st_nlink == 0;
}

void claim_withdraw(struct claim *claim)
{
    if (!is_deleted(claim->runtime_lock))
        unlink(claim->address_path);
}

bool claim_renew(struct claim *claim)
{
    if (is_deleted(claim->data_lock))
        return false;
    if (is_deleted(claim->runtime_lock)) {
        file_close(&claim->runtime_lock);
        lock_try(claim->runtime_lock_path, &claim->runtime_lock, NULL);
    }
    if (claim->runtime_lock >= 0 && access(claim->address_path, F_OK) < 0)
        write_address(claim, NULL);
    return true;
}
