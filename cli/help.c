#include "cli/help.h"

#include "core/base/buf.h"

#include <stdio.h>

enum { FIRST_COLUMN = 22 };

const struct command_option help_common_options[] = {
    {.name = "verbose", .letter = 'v', .help = "log each request to standard error, redacted"},
    {.name = "help", .letter = 'h', .help = "show this help"},
    {.name = "version", .help = "show easel's version"},
    {0},
};

static void print_options(const struct command_option *options)
{
    for (; options && options->name; options++) {
        struct buf form = {0};
        if (options->letter)
            buf_printf(&form, "-%c, ", options->letter);
        buf_printf(&form, "--%s %s", options->name, options->value ? options->value : "");
        printf("  %-*s %s\n", FIRST_COLUMN, buf_text(&form), options->help);
        buf_free(&form);
    }
}

void help_print(const char *title, const struct command *command)
{
    printf("Usage: %s [OPTION]...", title);
    if (command->subcommands)
        printf(command->run ? " [COMMAND]" : " COMMAND");
    else if (command->operands)
        printf(" %s", command->operands);
    printf("\n\n%s.\n", command->summary);
    if (command->details)
        printf("%s\n", command->details);
    if (command->subcommands) {
        printf("\nCommands, each with its own --help:\n");
        for (const struct command *const *each = command->subcommands; *each; each++)
            if (!(*each)->hidden)
                printf("  %-*s %s\n", FIRST_COLUMN / 2, (*each)->name, (*each)->summary);
    }
    printf("\nOptions:\n");
    print_options(command->options);
    print_options(help_common_options);
}
