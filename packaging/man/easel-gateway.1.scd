easel-gateway(1)

# NAME

easel-gateway - join WebSockets to easel's guest

# SYNOPSIS

*easel-gateway serve* [_HOST_:_PORT_]

*easel-gateway dial* _URL_ [*--pair*] [*--ca-file* _FILE_]

# DESCRIPTION

It runs in a sandbox that has no service to start the guest.

*serve*
	For the container of a dynamic sessions pool. It listens on 0.0.0.0:8080 unless told
	otherwise, answers every plain request with 200, and exits when the sandbox is idle. It
	authenticates nobody, so only the platform's ingress may be able to reach it.

*dial*
	For a sandbox without ingress. It keeps a connection open to *easel listen* at _URL_, which
	starts with *wss://*, or with *ws://* for loopback. The first time, *--pair* reads the pairing
	code from standard input; the key that results is kept under _$XDG_STATE_HOME/easel/gateway_.
	*--ca-file* names the authority of the listener's certificate.

# SEE ALSO

*easel*(1), *easel-config*(5)
