/* Reading a paste as one path, in the forms that terminals and file managers give a drop. */
#pragma once

#include <stddef.h>

/* An absolute path, to free; NULL if the text is anything else. Nothing in it is expanded but ~. */
char *pasted_path_read(const char *text, size_t size, const char *home);
