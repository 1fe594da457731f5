#include "guest/listeners.h"

#include "core/base/file.h"
#include "core/base/text.h"
#include "core/link/ports.h"
#include "core/link/session.h"
#include "guest/processes.h"

#include <stdio.h>
#include <string.h>

enum { LOCAL_ADDRESS = 1, STATE = 3, INODE = 9 }; /* columns of /proc/net/tcp */

enum { READ_ANYWAY_MS = 10000, COUNTS_MAX = 4096 };

#define STATE_LISTEN "0A"
/* 127.0.0.2:61080, where a local sandbox has the way out through its host's proxy. */
#define HOST_PROXY "0200007F:EE98"

struct socket {
    uint64_t inode;
    uint64_t port;
};

struct port_watch {
    uint64_t counted;   /* see count_sockets */
    int64_t read_by;    /* when to read the tables whatever that says */
    struct buf sockets; /* of struct socket, by port */
    struct buf message;
    bool is_due; /* the client has yet to get `message` */
};

static void add_socket(char *line, struct buf *sockets)
{
    const char *columns[INODE + 1];
    char *rest = NULL;
    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        columns[i] = strtok_r(i == 0 ? line : NULL, " ", &rest);
        if (!columns[i])
            return;
    }
    const char *port = strchr(columns[LOCAL_ADDRESS], ':');
    if (!port || !text_equals(columns[STATE], STATE_LISTEN) ||
        text_equals(columns[LOCAL_ADDRESS], HOST_PROXY))
        return;
    const struct socket socket = {strtoull(columns[INODE], NULL, 10), strtoull(port + 1, NULL, 16)};
    buf_append(sockets, &socket, sizeof(socket));
}

static void read_table(const char *path, struct buf *sockets)
{
    FILE *table = fopen(path, "re");
    if (!table)
        return;
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, table) > 0)
        add_socket(line, sockets);
    free(line);
    fclose(table);
}

static int compare_ports(const void *a, const void *b)
{
    return (int)((const struct socket *)a)->port - (int)((const struct socket *)b)->port;
}

static void describe(const struct socket *sockets, size_t count, struct buf *message)
{
    struct map *owners = processes_socket_owners();
    struct ports ports = {.items = mem_alloc(count + 1, sizeof(struct port))};
    for (size_t i = 0; i < count; i++) {
        const char *owner = map_get(owners, &sockets[i].inode, sizeof(sockets[i].inode));
        if (i > 0 && sockets[i].port == sockets[i - 1].port)
            continue;
        struct port *port = &ports.items[ports.count++];
        port->number = (uint16_t)sockets[i].port;
        text_shorten(port->program, sizeof(port->program), owner ? owner : "");
    }
    buf_truncate(message, 0);
    ports_pack(message, &ports);
    free(ports.items);
    map_free(owners, free);
}

static uint64_t count_sockets(const char *path, const char *label)
{
    struct buf text = {0};
    const char *line =
        file_read(path, COUNTS_MAX, &text, NULL) == 0 ? strstr(buf_text(&text), label) : NULL;
    const uint64_t count = line ? strtoull(line + strlen(label), NULL, 10) : 0;
    buf_free(&text);
    return count;
}

/* The kernel takes milliseconds to print even empty tables, and next to nothing to count them. */
static bool may_have_changed(struct port_watch *watch)
{
    const uint64_t counted = count_sockets("/proc/net/sockstat", "TCP: inuse") << 32 |
                             count_sockets("/proc/net/sockstat6", "TCP6: inuse");
    if (counted == watch->counted && clock_ms() < watch->read_by)
        return false;
    watch->counted = counted;
    watch->read_by = clock_ms() + READ_ANYWAY_MS;
    return true;
}

/* Finding the owners costs far more than the tables, so it is done only after a change. */
static void look(void *argument)
{
    struct port_watch *watch = argument;
    struct buf found = {0};
    read_table("/proc/net/tcp", &found);
    read_table("/proc/net/tcp6", &found);
    struct socket *sockets = (void *)buf_text(&found);
    const size_t count = found.length / sizeof(*sockets);
    qsort(sockets, count, sizeof(*sockets), compare_ports);
    if (found.length != watch->sockets.length ||
        memcmp(sockets, buf_text(&watch->sockets), found.length) != 0) {
        describe(sockets, count, &watch->message);
        watch->is_due = true;
    }
    buf_free(&watch->sockets);
    watch->sockets = found;
}

int listeners_serve(struct task *task, struct guest *guest, struct channel *channel,
                    const struct buf *opening, struct error *error)
{
    (void)opening;
    struct port_watch watch = {.is_due = true};
    int result = 0;
    while (result == 0 && !channel_has_ended(channel) && !task_is_cancelled(task)) {
        if (may_have_changed(&watch))
            task_offload(task, look, &watch);
        if (watch.is_due)
            result = channel_send(task, channel, watch.message.data, watch.message.length,
                                  CLOCK_NEVER, error);
        watch.is_due = false;
        condition_wait(task, &guest->heartbeat, clock_ms() + SESSION_BEAT_OVERDUE_MS);
    }
    buf_free(&watch.sockets);
    buf_free(&watch.message);
    return result;
}
