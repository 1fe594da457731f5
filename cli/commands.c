/* The table of commands, in the order of the help. */
#include "cli/command.h"

#include "cli/setup/start.h"
#include "core/base/text.h"

/* clang-format off */
#define COMMANDS(each) \
    /* sandboxes */ \
    each(ls) each(new) each(fork) each(rm) each(suspend) each(resume) each(hold) \
    \
    /* files */ \
    each(mount) each(sync) each(unmount) each(status) each(conflicts) each(pin) \
    each(mount_in_background) each(replay_events) \
    \
    /* history */ \
    each(log) each(diff) each(undo) \
    \
    /* terminals */ \
    each(attach) each(inbox) each(term) \
    \
    /* programs and ports */ \
    each(exec) each(cp) each(git_remote) each(ports) each(forward) each(forward_in_background) \
    each(share_links) \
    \
    /* set-up */ \
    each(trust) each(egress) each(secret) each(image) each(listen) each(doctor) each(complete)
/* clang-format on */

#define DECLARE(name) extern const struct command command_##name;
#define ADDRESS(name) &command_##name,

COMMANDS(DECLARE)

const struct command command_top = {
    .name = "easel",
    .summary = "Cloud sandboxes as local directories, and their terminals in one screen",
    .details = "Without a command: mount them under ~/easel and attach, making a first sandbox if "
               "need be.",
    .subcommands = (const struct command *const[]){COMMANDS(ADDRESS) NULL},
    .run = start_run,
};

const struct command *command_find(const struct command *parent, const char *name)
{
    const struct command *const *each = parent->subcommands;
    while (each && *each && !text_equals((*each)->name, name))
        each++;
    return each ? *each : NULL;
}
