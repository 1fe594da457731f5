/* `easel-guest history`: the one process that records a root, for as long as the sandbox runs. */
#pragma once

/* Takes the store and the root. Returns once it listens, and has had a moment for its baseline. */
int history_main(int argc, char **argv);
