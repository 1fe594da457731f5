easel(1)

# NAME

easel - cloud sandboxes as local directories, and their terminals in one screen

# SYNOPSIS

*easel* [_COMMAND_] [_OPTION_]... [_OPERAND_]...

# DESCRIPTION

Without a command, easel mounts every sandbox under _~/easel_ and shows their terminals. If there
is no sandbox yet it makes one. A suspended sandbox wakes when its files or terminals are used.

_NAME_ is a sandbox's name or id, with *@*_PROVIDER_ after it to settle a clash. A _DURATION_ is
*90* (seconds), *30m* or *8h*. Each command's *--help* lists its options. *--verbose* logs each
request, without tokens, values or contents.

# SANDBOXES

*ls* [_PROVIDER_] [*--json*]
	List sandboxes, waking none.

*new* _NAME_ [_OPTION_]... [*--* _CMD_...]
	Make a sandbox, and start _CMD_ in a terminal there. *--clone* _DIR_|_URL_ gives it a repository
	without ignored files or credentials, and *--setup* _LINE_ runs first.

*fork* _NAME_ _NEW_
	Make a copy of a sandbox, with its files and without its programs.

*rm* _NAME_ [*--yes*]
	Delete a sandbox and its files.

*suspend* _NAME_|*--all*, *resume* _NAME_
	Return once that state is reached.

*hold* _NAME_ *--for* _DURATION_
	Keep a sandbox awake with this machine off.

# FILES OF SANDBOXES

*mount* [_DIR_] [*--sandbox* _NAME_] [*--no-guest*] [*--read-only*] [*--foreground*]
	Show each sandbox's root as _DIR_/_NAME_.

*sync* [_DIR_], *unmount* [_DIR_] [*--force*]
	Wait until every closed file is in its sandbox. *--force* leaves them for the next mount.

*status* [*--json*]
	Show each mounted sandbox's state, link and pending writes.

*pin* _NAME_ [_PATH_] [*--undo*]
	Keep a tree cached and fresh, for working offline. It returns when all of it is here.

*conflicts* [*--all*] [*--saves*] [*--json*], *conflicts show*|*diff*|*restore*|*drop* _ID_
	List, print, compare, put back or forget versions that would otherwise have been lost.
	_ID_ may be any unique beginning, or a path.

*conflicts merge* _ID_ [*--tool* _CMD_]
	Merge such a version into the file, with markers or in a program of your choice.

*trust* _NAME_ [*--undo*]
	Let git and outward symlinks work in a sandbox's mount. Your git then runs what that sandbox
	tells it to.

*cp* [*-r*] _SRC_ _DST_
	Copy to, from or between sandboxes: _NAME_:_PATH_, or _NAME_:~/_PATH_ in the home.

# HISTORY

*log* _NAME_ [_PATH_] [*--json*]
	List the steps, newest first: agents' turns, your saves, other changes and undos.

*diff* _NAME_ [_STEP_|*--since* _DURATION_] [*--stat*] [*--* _PATH_...]
	Show the newest agent's step, or another, as a patch that *git apply* takes.

*undo* _NAME_ [_STEP_] [*--force*] [*--* _PATH_...]
	Take back one step, and keep later changes and your own. Where they overlap nothing is
	changed, unless with *--force*. An undo is a step, and can be undone.

# TERMINALS AND PROGRAMS

*attach* [_NAME_[:_TERM_]] [*--session* _SESSION_] [*--bare*]
	Show terminals in one screen, on tmux's keys. *C-b ?* lists them and *C-b d* detaches.
	Screens on one _SESSION_, by default *main*, have the same windows.

*inbox* [*--json*]
	List the terminals that need an answer or have finished, waking nothing.

*term new*|*ls*|*kill*|*send*|*capture*|*wait*
	Start, drive and read terminals from scripts.

*exec* _NAME_ [*-t*|*--tty*] [*--timeout* _DURATION_] [*--env* _K_=_V_]... [*--cwd* _DIR_] *--* _CMD_...
	Run a command; with *-t* on a terminal, for an interactive program.

*ports* _NAME_ [*--json*]
	List what listens in a sandbox.

*forward* _NAME_ [_LOCAL_:]_PORT_... [*--background*], *forward* _NAME_ *--stop*
	Reach a sandbox's ports on this machine's loopback.

# SET-UP

*egress* _NAME_ [*--json*], *egress* _NAME_ *allow* _HOST_, *egress* _NAME_ *reset*
	Show which hosts it reached and was refused; allow one; or put the declared policy back.

*secret set*|*ls*|*rm* _NAME_
	Keep keys that *new --inject* has a proxy add to a sandbox's requests.

*image ls* [*--json*], *image rm* _IMAGE_|*--unused*
	List and remove the images of local sandboxes.

*listen* _PROVIDER_
	Accept the gateway of a sandbox that dials in.

*doctor* [_NAME_]
	Check the set-up, and say how to mend what is wrong.

# EXIT STATUS

0 for success, 1 for a failure and 2 for wrong usage. *exec* and *term wait* pass on the program's
status and give 124 after a time-out; *exec* gives 125 if easel itself failed.

# SEE ALSO

*easel-config*(5), *easel-gateway*(1), *git-remote-easel*(1), and the manual in _/usr/share/doc/easel/docs_
