easel-config(5)

# NAME

easel-config - easel's settings

# SYNOPSIS

_$XDG_CONFIG_HOME/easel/config_

# DESCRIPTION

The file has a section *[provider* _NAME_*]* for each source of sandboxes and may have a section
*[mux]* for the screen. A line is _key_ *=* _value_. A comment starts with *;* or *#* at the start of
a line or after a space. Without any provider section the providers are *local* and, if the aca CLI
is set up, its group as *azure*.

```
[provider work]
type = azure-sandboxes
subscription = 00000000-0000-0000-0000-000000000000
resource_group = agents
group = canvases
region = swedencentral

[provider devbox]
type = command
command = ssh devbox
root = /home/me/work
```

# TYPES AND THEIR KEYS

Every type
	*root* (/workspace), *trust* (no), *wake* (access or miss), *merge* (on), *undo* (on),
	*share_link* (yes), *timeout* (30), *requests_per_minute* (600 on Azure; 0 is no limit)

*local*
	*guest* (auto or off), *egress* (allow, deny or a list of hosts), *ca_file*

*azure-sandboxes*
	*subscription*, *resource_group*, *group*, *region*, *endpoint*, *api_version*, *audience*,
	*token_command*, *ca_file*, *user*, *guest*, *egress*, *egress_accept*, *identities*

*e2b*
	*api_key_command*, *endpoint*, *sandbox_endpoint*, *ca_file*, *user*, *egress*, *egress_accept*

*azure-sessions*
	*endpoint*, *identifiers*, *idle* (1h or off), *api_version*, *audience*, *token_command*,
	*ca_file*

*command*
	*command*

*listen*
	*address*, *cert_file*, *key_file*

# NEW SANDBOXES

A section *[new]* takes any option of *easel new*, without its dashes, as that option's default; and
*dotfiles*, a directory whose content is copied into each new sandbox's home.

# THE MOUNT

A section *[mount]* takes *cache*, the size of the content cache for all sandboxes: 2G by default, and
16M at least.

# THE SCREEN

A section *[mux]* takes *prefix*, *mouse*, *history*, *mode_keys*, *clipboard*, *notify_command*, and
key bindings as *bind* [*-n*] [*-r*] _KEY_ = _COMMAND_.

*predict* = *auto*|*on*|*off*
	Show typed keys ahead of their echo. *auto* does so above a round trip of 20 ms.

*tmux_conf* = _PATH_
	Start with what easel understands of that _.tmux.conf_. *easel doctor* lists the other lines.

# STATUS RULES

A section *[status]* takes lines [*screen*] _STATUS_ = _TEXT_. A terminal whose title, or screen,
holds _TEXT_ has that status: *working*, *blocked*, *done*, *error* or *idle*. In _TEXT_, \* stands for
anything and a first ^ for the start.

# SEE ALSO

*easel*(1), and _settings.md_ and _terminals.md_ in _/usr/share/doc/easel/docs_
