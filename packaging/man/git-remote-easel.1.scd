git-remote-easel(1)

# NAME

git-remote-easel - let git fetch from and push to easel's sandboxes

# SYNOPSIS

*git* *fetch*|*clone*|*push* *easel::*_NAME_[/_DIR_]

# DESCRIPTION

git runs this program for an address that begins with *easel::*. _NAME_ is a
sandbox, and _DIR_ a repository under its root; by default the root itself.

It needs the guest and git in the sandbox, and neither a mount nor trust. No
program of the sandbox's runs on your machine. A push to the branch that is
checked out there updates its files, and is refused if they have changes.

# SEE ALSO

*easel*(1), *gitremote-helpers*(7)
