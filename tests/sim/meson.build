executable('simulate', 'apply.c', 'laptop.c', 'link.c', 'main.c', 'oracle.c', 'sandbox.c', 'sim.c',
           'text.c', 'user.c', dependencies: model_dep, build_by_default: get_option('tests'))
