/*
 * `UPLOAD install NAME`. The files endpoint has no rename and an image may have no shell, so a
 * fresh upload checks and renames itself. A guest's final name thus never holds a part of one.
 */
#pragma once

int install_main(int argc, char **argv);
