#include "cli/term/term.h"

const struct command command_term = {
    .name = "term",
    .summary = "Start, drive and read terminals that live on in a sandbox",
    .subcommands =
        (const struct command *const[]){
            &command_term_new,
            &command_term_list,
            &command_term_kill,
            &command_term_send,
            &command_term_capture,
            &command_term_wait,
            NULL,
        },
};
