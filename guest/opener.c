#include "guest/opener.h"

#include "core/base/file.h"
#include "core/base/path.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/base/unix_socket.h"
#include "core/task/io.h"
#include "core/term/protocol.h"
#include "guest/terminals/daemon.h"

#include <stdio.h>
#include <strings.h>
#include <sys/auxv.h>
#include <unistd.h>

#define FOLDER "bin"

enum { ANSWER_MS = 10000, ANSWER_MAX = 64, STATUS_SYNTAX = 1, STATUS_FAILED = 4 }; /* xdg-open's */

static void link_program(const char *program, const char *path)
{
    char *draft = mem_format("%s.%d", path, getpid());
    if (symlink(program, draft) == 0 && rename(draft, path) < 0)
        unlink(draft);
    free(draft);
}

/* Many an /etc/profile sets PATH afresh, so bash puts the folder back before its prompt. */
static void keep_on_path(const char *folder)
{
    struct buf word = {0};
    text_append_shell_word(&word, folder);
    char *line = mem_format("case :$PATH: in *:%s:*) ;; *) PATH=$PATH:%s ;; esac", buf_text(&word),
                            buf_text(&word));
    setenv("PROMPT_COMMAND", line, 0);
    free(line);
    buf_free(&word);
}

void opener_install(const char *runtime_dir, const char *program)
{
    char *folder = path_join(runtime_dir, FOLDER);
    char *path = path_join(folder, OPENER_NAME);
    file_make_directories(folder, NULL);
    link_program(program, path);
    if (access(path, X_OK) == 0) {
        setenv("BROWSER", path, 0);
        const char *search = getenv("PATH");
        char *longer =
            mem_format("%s:%s", search ? search : "/usr/local/bin:/usr/bin:/bin", folder);
        setenv("PATH", longer, 1);
        keep_on_path(folder);
        free(longer);
    }
    free(path);
    free(folder);
}

/* The daemon's socket is found from the link by which this program was started. */
static int connect_to_daemon(int *fd)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how the kernel passes it */
    char *folder = path_parent((const char *)getauxval(AT_EXECFN));
    char *path = path_join(folder, "../" DAEMON_SOCKET);
    const int result = unix_socket_connect(path, fd, NULL);
    free(path);
    free(folder);
    return result;
}

static int offer(struct task *task, void *url)
{
    int fd = -1;
    if (connect_to_daemon(&fd) < 0)
        return STATUS_FAILED;
    struct term_offer made = {.id = random_u64() | 1};
    const char *terminal = getenv("EASEL_TERMINAL");
    snprintf(made.terminal, sizeof(made.terminal), "%s", terminal ? terminal : "");
    snprintf(made.url, sizeof(made.url), "%s", (const char *)url);
    struct buf message = {0};
    struct buf stream = {0};
    pack_number(&message, TERM_OFFER);
    pack_number(&message, TERM_VERSION);
    term_pack_offer(&message, &made);
    term_stream_put(&stream, (const uint8_t[]){0}, 1); /* no folder to start programs in */
    term_stream_put(&stream, message.data, message.length);
    struct io *io = io_adopt(task_loop(task), fd);
    const int64_t deadline = clock_ms() + ANSWER_MS;
    const bool is_taken = io_write(task, io, stream.data, stream.length, deadline, NULL) == 0 &&
                          io_read(task, io, &message, ANSWER_MAX, deadline, NULL) == 0;
    io_close(io);
    buf_free(&stream);
    buf_free(&message);
    return is_taken ? 0 : STATUS_FAILED;
}

static bool is_web_address(const char *text)
{
    return (strncasecmp(text, "http://", strlen("http://")) == 0 ||
            strncasecmp(text, "https://", strlen("https://")) == 0) &&
           strlen(text) <= VT_LINK_MAX && text_is_printable(text, strlen(text));
}

int opener_main(int argc, char **argv)
{
    if (argc != 2 || !is_web_address(argv[1])) {
        fprintf(stderr,
                OPENER_NAME ": easel passes on one http or https address, of up to %d bytes\n",
                VT_LINK_MAX);
        return STATUS_SYNTAX;
    }
    const int status = task_main(offer, argv[1]);
    if (status != 0)
        fprintf(stderr, OPENER_NAME ": no screen of easel is attached; open it yourself: %s\n",
                argv[1]);
    return status;
}
