/* Which directories the lines of a .gitignore leave out. */
#pragma once

enum ignore_verdict { IGNORE_UNDECIDED, IGNORE_YES, IGNORE_NO };

/* `directory` is relative to the one that `rules` belong to. */
enum ignore_verdict ignore_judge(const char *rules, const char *directory);
