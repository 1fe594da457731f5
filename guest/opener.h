/*
 * The guest as a sandbox's `xdg-open` and `$BROWSER`. It opens nothing: it leaves an offer with the
 * terminal daemon, which screens show.
 */
#pragma once

#define OPENER_NAME "xdg-open"

/* Links it into the runtime folder, and puts that in this process's environment. */
void opener_install(const char *runtime_dir, const char *program);
int opener_main(int argc, char **argv);
