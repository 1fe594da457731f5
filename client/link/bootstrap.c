/*
 * A shell reads its input ahead, so each step is one line, and nothing more is sent until that line
 * has answered. Answers start with a random tag, which sets them off from banners and login noise.
 */
#include "client/link/bootstrap.h"

#include "client/link/guest_binary.h"
#include "core/base/random.h"
#include "core/base/text.h"
#include "core/link/guest_name.h"

#include <string.h>
#include <sys/utsname.h>

enum { NOISE_LIMIT = 1024 * 1024, UPLOAD_PIECE = 64 * 1024, ANSWER_SIZE = 300 };

#define EACH_FOLDER "for b in /tmp /var/tmp /dev/shm \"$HOME\"; do d=\"$b/.easel-guest-$(id -u)\"; "

struct dialogue {
    struct dialled *dialled;
    int64_t timeout_ms;
    char tag[17];
    char answer[ANSWER_SIZE];
};

static bool take_answer(struct dialogue *dialogue)
{
    struct buf *input = &dialogue->dialled->input;
    char *start = mem_format("\n%s:", dialogue->tag);
    const char *text = buf_text(input);
    char *found = memmem(text, input->length, start, strlen(start));
    char *answer = found ? found + strlen(start) : NULL;
    char *end = answer ? memchr(answer, '\n', input->length - (size_t)(answer - text)) : NULL;
    free(start);
    if (!end)
        return false;
    *end = '\0';
    text_shorten(dialogue->answer, sizeof(dialogue->answer), text_trim(answer));
    buf_consume(input, (size_t)(end + 1 - text));
    return true;
}

static int await_answer(struct task *task, struct dialogue *dialogue, struct error *error)
{
    struct dialled *dialled = dialogue->dialled;
    const int64_t deadline = clock_ms() + dialogue->timeout_ms;
    while (!take_answer(dialogue)) {
        const int result =
            dialled->input.length > NOISE_LIMIT
                ? error_set(error, EPROTO, "the command prints on and on, but gives no shell")
                : dialled->pipe->read(task, dialled->pipe, &dialled->input, deadline, error);
        const char *printed = result < 0 ? dial_last_line(&dialled->input) : "";
        if (result < 0)
            return *printed ? error_prefix(error, result, "after '%.200s'", printed) : result;
    }
    return 0;
}

/* Takes over `line`, in which `say` answers. */
static int ask(struct task *task, struct dialogue *dialogue, char *line, struct error *error)
{
    struct byte_pipe *pipe = dialogue->dialled->pipe;
    char *whole =
        mem_format("say() { printf '\\n%%s:%%s\\n' %s \"$*\"; }; %s\n", dialogue->tag, line);
    /* If the command has ended, what it printed says more than the failed write. */
    pipe->write(task, pipe, whole, strlen(whole), clock_ms() + dialogue->timeout_ms, NULL);
    free(whole);
    free(line);
    return await_answer(task, dialogue, error);
}

/* Answers "run", or else the machine's processor. */
static int try_starting(struct task *task, struct dialogue *dialogue, const char *name,
                        struct error *error)
{
    return ask(task, dialogue,
               mem_format(EACH_FOLDER "[ -O \"$d\" ] && [ -x \"$d/%s\" ] && say run && "
                                      "exec \"$d/%s\" link; done; say \"$(uname -m)\"",
                          name, name),
               error);
}

static int upload(struct task *task, struct dialogue *dialogue, const struct buf *content,
                  struct error *error)
{
    struct byte_pipe *pipe = dialogue->dialled->pipe;
    int result = 0;
    for (size_t at = 0; at < content->length && result == 0; at += UPLOAD_PIECE)
        result =
            pipe->write(task, pipe, content->data + at, SMALLER(content->length - at, UPLOAD_PIECE),
                        clock_ms() + dialogue->timeout_ms, error);
    return result < 0 ? result : await_answer(task, dialogue, error);
}

/*
 * `test -x` is false on a noexec disk. The shell exits whatever happens, so that it never runs what
 * is left of the upload; and the upload checks its own hash before it takes its name.
 */
static int install(struct task *task, struct dialogue *dialogue, const struct guest_binary *binary,
                   struct error *error)
{
    const size_t size = binary->content.length;
    char *line = mem_format(
        EACH_FOLDER
        "u=\"$d/" GUEST_UPLOAD_PREFIX "%s\"; mkdir -p -m 700 \"$d\" && [ -O \"$d\" ] && "
        "true >\"$u\" && chmod 700 \"$u\" && [ -x \"$u\" ] && break; rm -f \"$u\"; u=; "
        "done 2>/dev/null; [ \"$u\" ] || { say no folder there allows programs; exit; }; "
        "say send; if head -c 1 </dev/null 2>/dev/null; then head -c %zu; else "
        "dd bs=1 count=%zu 2>/dev/null; fi >\"$u\" && "
        "said=$(\"$u\" install %s 2>&1 </dev/null) && say run && exec \"$d/%s\" link; "
        "rm -f \"$u\"; say \"${said:-its disk is full}\"; exit",
        dialogue->tag, size, size, binary->name, binary->name);
    int result = ask(task, dialogue, line, error);
    if (result == 0 && text_equals(dialogue->answer, "send"))
        result = upload(task, dialogue, &binary->content, error);
    if (result == 0 && !text_equals(dialogue->answer, "run"))
        return error_set(error, EIO, "cannot install the guest: %s", dialogue->answer);
    return result;
}

/* Our own processor is the first guess, which spares a round trip when it is right. */
static int start_or_install(struct task *task, struct dialogue *dialogue, struct error *error)
{
    struct utsname own = {0};
    uname(&own);
    struct guest_binary binary;
    guest_binary_load(own.machine, &binary, NULL);
    int result = try_starting(task, dialogue, binary.name ? binary.name : "none", error);
    if (result == 0 && !text_equals(dialogue->answer, "run") &&
        !(binary.name && text_equals(dialogue->answer, own.machine))) {
        guest_binary_free(&binary);
        result = guest_binary_load(dialogue->answer, &binary, error);
        if (result == 0)
            result = try_starting(task, dialogue, binary.name, error);
    }
    if (result == 0 && !text_equals(dialogue->answer, "run"))
        result = install(task, dialogue, &binary, error);
    guest_binary_free(&binary);
    return result;
}

int bootstrap_guest(struct task *task, struct sandbox *sandbox, struct dialled *dialled,
                    struct error *error)
{
    struct dialogue dialogue = {.dialled = dialled,
                                .timeout_ms = sandbox_settings(sandbox)->timeout_ms};
    random_hex(dialogue.tag, sizeof(dialogue.tag));
    const int result = start_or_install(task, &dialogue, error);
    return result < 0 ? result : dial_await_hello(task, sandbox, dialled, error);
}
