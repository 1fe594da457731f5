core_sources += files('digest.c')
