#include "client/run/wrapper.h"

#include "core/base/text.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>

/* Runs the script in $1 as the leader of a process group. setsid does not fork for one that is not.
 */
static const char lead[] =
    "easel_script=$1; shift\n"
    "easel_is_leader() { read -r _ _ _ _ easel_group _ </proc/$$/stat && [ $easel_group = $$ ]; }\n"
    "if ! easel_is_leader 2>/dev/null; then\n"
    "  for easel_tool in /usr/bin/setsid /bin/setsid; do\n"
    "    [ -x $easel_tool ] && exec $easel_tool /bin/sh -c \"$easel_script\" sh \"$@\"\n"
    "  done\n"
    "fi\n"
    "eval \"$easel_script\"\n";

/* Turns each argument from a printf format into its bytes; the x guards final newlines. */
static const char decode[] =
    "for easel_word do\n"
    "  easel_word=$(printf \"x${easel_word}x\"); easel_word=${easel_word#x}\n"
    "  shift; set -- \"$@\" \"${easel_word%x}\"\n"
    "done\n";

/*
 * A second guard of the deadline, for when the laptop is gone by then. The shell's own reports of
 * signals are kept out of the command's standard error.
 */
static const char guarded[] =
    "exec 3>&2 2>/dev/null\n"
    "(trap 'kill $!; exit' USR1; trap '' INT HUP QUIT; PATH=/usr/bin:/bin\n"
    " sleep %" PRId64 " & wait $! && kill -s KILL -- -$$) </dev/null >/dev/null 3>&- &\n"
    "trap : INT TERM HUP QUIT USR1 USR2\n"
    "(easel_run \"$@\" 2>&3 3>&-)\n"
    "easel_status=$?; kill -s USR1 $!; exit $easel_status\n";

/* Stops each process as it is found, so that none forks or is orphaned during the search. */
static const char kill_family[] =
    "found=' '; more=yes\n"
    "while [ $more ]; do\n"
    "  more=\n"
    "  for file in /proc/[0-9]*/stat; do\n"
    "    read -r line <$file || continue\n"
    "    pid=${line%% *}; set -- ${line##*) }\n"
    "    case $found in *\" $pid \"*) continue ;; *\" $2 \"*) ;;\n"
    "      *) [ $pid = $group ] || [ $3 = $group ] || [ $4 = $group ] || continue ;; esac\n"
    "    kill -s STOP $pid; found=\"$found$pid \"; more=yes\n"
    "  done\n"
    "done 2>/dev/null\n"
    "kill -s KILL -- -$group $found\n";

static char *as_format(const char *text)
{
    struct buf format = {0};
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at >= 0x7f || *at == '%' || *at == '\\')
            buf_printf(&format, "\\%03o", *at);
        else
            buf_append_byte(&format, *at);
    }
    return buf_take(&format);
}

static bool is_all_utf8(const struct strings *words)
{
    for (size_t i = 0; i < words->count; i++) {
        if (!text_is_utf8(words->items[i], strlen(words->items[i])))
            return false;
    }
    return true;
}

/* env sets any name exactly, but would take a program with "=" in its name for one more variable.
 */
static void put_runner(struct buf *script, const struct run_request *request)
{
    const size_t count = request->variables->count;
    buf_append_text(script, "easel_run() {\n");
    if (count > 0 && !strchr(request->arguments->items[0], '='))
        buf_append_text(script, "[ -x /usr/bin/env ] && exec /usr/bin/env \"$@\"\n");
    for (size_t i = 0; i < count; i++)
        buf_append_text(script, "export \"$1\"; shift\n");
    buf_append_text(script, "exec \"$@\"; }\n");
}

static char *make_script(const struct run_request *request, const char *mark, bool is_encoded)
{
    struct buf script = {0};
    if (is_encoded)
        buf_append_text(&script, decode);
    buf_printf(&script, "cd \"$1\" 2>/dev/null || { echo %s %s >&2; exit 1; }\n", mark,
               WRAPPER_NO_DIRECTORY);
    buf_printf(&script, "shift; echo %s $$ >&2\n", mark);
    put_runner(&script, request);
    if (request->timeout_ms > 0)
        buf_printf(&script, guarded, request->timeout_ms / 1000 + 2);
    else
        buf_append_text(&script, "easel_run \"$@\"\n");
    return buf_take(&script);
}

void wrapper_arguments(const struct run_request *request, const char *directory, const char *mark,
                       struct strings *arguments)
{
    struct strings words = {0};
    strings_add(&words, directory);
    strings_add_all(&words, request->variables->items);
    strings_add_all(&words, request->arguments->items);
    const bool is_encoded = !is_all_utf8(&words);

    strings_add_all(arguments, (char *[]){"/bin/sh", "-c", (char *)lead, "sh", NULL});
    strings_adopt(arguments, make_script(request, mark, is_encoded));
    for (size_t i = 0; i < words.count; i++)
        strings_adopt(arguments,
                      is_encoded ? as_format(words.items[i]) : mem_string(words.items[i]));
    strings_free(&words);
}

char *wrapper_signal_script(int64_t group, int signal)
{
    if (signal == SIGKILL)
        return mem_format("group=%" PRId64 "\n%s", group, kill_family);
    return mem_format("kill -%d -%" PRId64 " || kill -%d %" PRId64 "\n", signal, group, signal,
                      group);
}
