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
request, without tokens, values or contents. *--version* prints the version.

# SANDBOXES

*ls* [_PROVIDER_] [*--json*]
	List sandboxes, waking none.

*new* _NAME_ [_OPTION_]... [*--* _CMD_...]
	Make a sandbox, and start _CMD_ in a terminal there. Its options are listed below.

*fork* _NAME_ _NEW_ [*--json*]
	Make a copy of a sandbox, with its files and without its programs.

*rm* _NAME_ [*--yes*]
	Delete a sandbox and its files.

*suspend* _NAME_|*--all*, *resume* _NAME_
	Return once that state is reached.

*hold* _NAME_ *--for* _DURATION_
	Keep a sandbox awake with this machine off.

# OPTIONS OF NEW

*--clone* _DIR_|_URL_, *--branch* _B_
	Give it a repository, with uncommitted work and without ignored files or credentials.

*--copy* _DIR_
	Copy all that _DIR_ holds into it.

*--exclude* _GLOB_
	Leave that out of the clone or the copy.

*--setup* _LINE_
	Run a shell line before _CMD_.

*--image* _IMAGE_, *--cpu* _N_, *--memory* _SIZE_
	What it runs, and on how much.

*--env* _K_[=_V_]
	Set a variable; without _V_, to your own value.

*--idle* _DURATION_|*off*
	Suspend it after so much quiet; by default 5 minutes.

*--egress* *allow*|*deny*|_HOST_,_HOST_
	Which hosts it may reach.

*--inject* _SPEC_
	Have a proxy add a stored key to its requests, so that the key stays outside.

*--identity*
	Let it use its Azure group's managed identity.

*--trust*, *--json*
	As *easel trust*; print its entry of *ls --json*.

# FILES OF SANDBOXES

*mount* [_DIR_] [*--sandbox* _NAME_] [*--no-guest*] [*--read-only*] [*--foreground*]
	Show each sandbox's root as _DIR_/_NAME_.

*sync* [_DIR_] [*--give-up*]
	Wait until every closed file is in its sandbox. *--give-up* moves what a sandbox keeps
	refusing to the conflicts.

*unmount* [_DIR_] [*--force*]
	The same, then unmount. *--force* leaves what is unsent to the next mount.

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

*cp* [*-r*|*--recursive*] _SRC_ _DST_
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

*term new* _NAME_[:_TERM_] [*--* _CMD_...], *term kill* _NAME_:_TERM_
	Start a program, or a shell, in a terminal; end it.

*term ls* [_NAME_] [*--json*]
	List terminals and their status, waking nothing.

*term send* _NAME_:_TERM_ [*--file* _PATH_]... [*--enter*] [*--key* _KEY_]... [_TEXT_]
	Upload each file and paste its path, then type the text, each key, and Enter.

*term capture* _NAME_:_TERM_ [*--history*]
	Print the screen as text.

*term wait* _NAME_:_TERM_ [*--for* _REGEX_|*--idle*|*--status* _S_[,_S_]...] [*--timeout* _DURATION_]
	Wait for a line, for quiet or for a status; by default for the program's exit.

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
	Check the set-up, and say how to fix what is wrong.

# EXIT STATUS

0 for success, 1 for a failure and 2 for wrong usage. *exec* and *term wait* pass on the program's
status and give 124 after a time-out; *exec* gives 125 if easel itself failed.

# SEE ALSO

*easel-config*(5), *easel-gateway*(1), *git-remote-easel*(1), and the manual in _/usr/share/doc/easel/docs_
