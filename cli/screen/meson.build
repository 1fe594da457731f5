cli_sources += files('attach.c')
