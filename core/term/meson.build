core_sources += files(
    'console.c',
    'detector.c',
    'pacer.c',
    'predictor.c',
    'protocol.c',
    'question.c',
    'rules.c',
    'status.c',
    'sync_apply.c',
    'sync_send.c',
    'typed_line.c',
    'viewer.c',
)
