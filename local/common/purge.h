/* Removes a tree that a sandbox made, however deep and whatever its modes. */
#pragma once

/* Follows no link at or below `path`. Returns 0 or -errno.
 * On the host, call it only when the sandbox's processes are gone: it climbs back through "..". */
int purge_tree(const char *path);
