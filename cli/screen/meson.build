cli_sources += files('attach.c', 'mount_news.c')
