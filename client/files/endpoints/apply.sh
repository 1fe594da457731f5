#!/bin/sh
# Applies a batch by the rules of core/files/operation.h. easel sets the variables below, and adds
# `begin`, a line `run NUMBER EXPECTATION OPERATION ARGUMENTS...` for each operation, and `finish`.
# Each operation prints "NUMBER ERRNO KEPT". The bodies lie end to end in $staged.
# shellcheck disable=SC3013,SC3067,SC2012,SC2046 # every sh has -ef, -O and -G; ls is POSIX's stat
: "${root:?}" "${store:?}" "${journal:?}" "${first:?}" "${staged=}" "${prune=}"
receipts=$store/receipts-1/$journal
archive=$store/kept-1

take_lock() {
    waited=0
    until ln -s $$ "$receipts.lock" 2>/dev/null; do
        holder=$(ls -ld "$receipts.lock" 2>/dev/null) || return 0 # no room for a lock
        holder=${holder##* }
        if [ "$holder" = $$ ] || ! kill -0 "$holder" 2>/dev/null ||
            { [ $waited -ge 15 ] && [ -n "$(find "$receipts.lock" -mmin +2)" ]; }; then
            rm -f "$receipts.lock" || exit
        elif [ $((waited += 1)) -gt 15 ]; then
            echo 'an earlier batch is still running' >&2
            exit 1
        else
            sleep 1
        fi
    done
}

begin() {
    [ -d "$archive" ] || (umask 077 && mkdir -p "$store/receipts-1" "$archive") || exit
    umask 022
    cd "$root" 2>/dev/null || { mkdir -p "$root" && cd "$root"; } || exit
    # An earlier run whose answer was lost has removed the bodies, and left receipts.
    if [ -f "$staged" ]; then exec 3<"$staged"; else exec 3</dev/null; fi
    take_lock
    trap 'rm -f "$receipts.lock" ${staged:+"$staged"}' EXIT
    newest=0
    [ -f "$receipts" ] || return 0
    while read -r number answer; do
        case $number in '' | *[!0-9]*) continue ;; esac
        eval "receipt_$number=\$answer"
        newest=$number last=$answer
    done <"$receipts"
    [ "$newest" -ge "$first" ] || echo "$newest $last" >"$receipts"
}

# Operations run in a subshell, which ends with 100 + errno or with a tool's complaint.
refuse() { exit $((100 + $1)); }

errno_of() {
    case $1:$2 in
    1[0-9][0-9]:*) errno=$(($1 - 100)) ;;
    *'No space left'* | *'uota exceeded'*) errno=28 ;;
    *'Permission denied'*) errno=13 ;;
    *'not permitted'*) errno=1 ;;
    *'Read-only file'*) errno=30 ;;
    *'Not a directory'*) errno=20 ;;
    *'Is a directory'*) errno=21 ;;
    *'not empty'*) errno=39 ;;
    *'File exists'*) errno=17 ;;
    *'No such file'* | *nonexistent*) errno=2 ;;
    *'name too long'*) errno=36 ;;
    *'File too large'*) errno=27 ;;
    *) errno=5 ;;
    esac
}

try() {
    complaint=$("$@" 2>&1)
    status=$? errno=0 digit=0
    if [ $status -ne 0 ]; then
        rm -f "$part" "$kept" "$kept.info" 2>/dev/null
        [ $status -ne 99 ] || { echo 'an upload arrived damaged' >&2 && exit 1; }
        errno_of $status "$complaint"
    elif [ -f "$kept" ]; then
        read -r digit _ <"$kept.info"
    fi
    answer="$errno $digit"
    echo "$number $answer" 2>/dev/null >>"$receipts"
}

run() {
    number=$1 expected=$2
    shift 2
    kept=$archive/$journal-$number
    part=${2%/*}/.easel-part-$journal-$number
    eval "answer=\${receipt_$number-}"
    [ -n "$answer" ] || [ "$number" -gt "$newest" ] || answer='0 0'
    if [ -z "$answer" ]; then
        try "$@"
    elif [ "$1" = put ] && [ "$3" -gt 0 ]; then
        dd bs="$3" count=1 <&3 >/dev/null 2>&1
    fi
    echo "$number $answer"
    [ "${answer#* }" = 0 ] || prune=yes
    [ "${answer% *}" = 0 ] || finish
}

finish() {
    [ -n "$prune" ] && cd "$archive" || exit 0
    find . -name '*.info' -mtime +6 | while read -r info; do rm -f "$info" "${info%.info}"; done
    find "$store/transit" -type f -mmin +60 -exec rm -f {} + 2>/dev/null
    set -- $(du -sk .)
    excess=$(($1 - 1048576))
    [ $excess -le 0 ] || ls -tr | while [ $excess -gt 0 ] && read -r info; do
        [ "$info" != "${info%.info}" ] || continue
        set -- $(du -k "${info%.info}" 2>/dev/null) 0
        excess=$((excess - $1))
        rm -f "$info" "${info%.info}"
    done
    exit 0
}

exists() { [ -e "$1" ] || [ -h "$1" ]; }
is_file() { [ -f "$1" ] && [ ! -h "$1" ]; }
is_directory() { [ -d "$1" ] && [ ! -h "$1" ]; }
make_parents() {
    [ ! -d "${1%/*}" ] || return 0
    ! exists "${1%/*}" || refuse 20
    mkdir -p "${1%/*}" || exit
}

# $expected is "any", "absent", or "OURS content CKSUM SIZE" or "OURS times SIZE SECONDS".
matches() {
    case $expected in
    any) return 0 ;;
    *content*) set -- $(cksum <"$1") ;;
    *times*) set -- $(stat -c '%s %Y' "$1" 2>/dev/null || { wc -c <"$1" && echo "${expected##* }"; }) ;;
    *) return 1 ;;
    esac
    [ "${expected#* * }" = "$*" ]
}

# displace PATH [REPLACEMENT]
displace() {
    is_file "$1" || return 0
    digit=2
    if matches "$1"; then
        [ "${expected%% *}" != ours ] || return 0
        digit=1
    fi
    if is_file "${2-}" && cmp -s "$1" "$2"; then
        return 0
    fi
    [ ! -e "$kept" ] || rm -f "$kept"
    printf '%s %s' $digit "${1#./}" >"$kept.info" || refuse 28
    ln "$1" "$kept" 2>/dev/null || cp "$1" "$kept" || exit
}

# Unlike mv alone, this never moves into a directory.
replace() {
    if is_directory "$2"; then
        is_directory "$1" || refuse 21
        rmdir "$2" || exit
    elif is_directory "$1" && exists "$2"; then
        refuse 20
    elif [ -d "$2" ]; then
        mv -fT "$1" "$2" 2>/dev/null && return
        rm -f "$2" || exit
    fi
    displace "$2" "$1"
    # mv will not put a symlink in the place of its own target.
    ! { [ -h "$1" ] && [ "$1" -ef "$2" ]; } || rm -f "$2" || exit
    mv -f "$1" "$2"
}

# set_time PATH ISO_TIME TOUCH_TIME
set_time() {
    if [ -h "$1" ]; then
        touch -h -m -d "$2" "$1" 2>/dev/null || :
    else
        touch -c -m -d "$2" "$1" 2>/dev/null || touch -c -m -t "$3" "$1"
    fi
}

# copy_owner MODEL FILE fails if MODEL is no regular file.
copy_owner() {
    is_file "$1" || return
    [ -O "$1" ] && [ -G "$1" ] && return 0
    set -f
    set -- "$2" $(ls -ldn "$1")
    chown "$4:$5" "$1" 2>/dev/null || chgrp "$5" "$1" 2>/dev/null || :
}

# put PATH SIZE CKSUM MODE ISO_TIME TOUCH_TIME [PREDECESSOR]
put() {
    make_parents "$1"
    umask 077
    ! exists "$part" || rm -f "$part"
    if [ "$2" -eq 0 ]; then
        true >"$part" || exit
    else
        dd bs="$2" count=1 <&3 >"$part" || exit
        [ "$(cksum <"$part")" = "$3 $2" ] || exit 99
    fi
    copy_owner "$1" "$part" || copy_owner "${7-}" "$part"
    chmod "$4" "$part" && set_time "$part" "$5" "$6" && replace "$part" "$1"
}

create() {
    make_parents "$1"
    ! exists "$1" || refuse 17
    set -C
    true >"$1" && chmod "$2" "$1"
}

make_directory() {
    is_directory "$1" && return
    make_parents "$1"
    mkdir -m "$2" "$1"
}

make_symlink() {
    make_parents "$1"
    rm -f "$part" && ln -s -- "$2" "$part" && replace "$part" "$1"
}

make_link() {
    [ ! "$1" -ef "$2" ] || [ -h "$1" ] || return 0
    make_parents "$1"
    rm -f "$part" && ln "$2" "$part" && replace "$part" "$1"
}

# move PATH FROM [PREDECESSOR]
move() {
    if ! exists "$2"; then
        exists "$1" || refuse 2
        return 0
    fi
    # rename(2) leaves two names of one file alone, where mv complains.
    ! { is_file "$1" && is_file "$2" && [ "$1" -ef "$2" ]; } || return 0
    make_parents "$1"
    ! is_file "$2" || [ -u "$2" ] || [ -g "$2" ] || copy_owner "${3-}" "$2"
    replace "$2" "$1"
}

remove() {
    ! is_directory "$1" || refuse 21
    exists "$1" || return 0
    displace "$1"
    rm -f "$1"
}

remove_directory() {
    exists "$1" || return 0
    is_directory "$1" || refuse 20
    rmdir "$1"
}

set_mode() { [ -h "$1" ] || chmod "$2" "$1"; }

# compare PATH FORMER_PATH
compare() {
    is_file "$1" && ! matches "$1" || return 0
    printf '2 %s' "${2#./}" >"$kept.info" || refuse 28
    cp "$1" "$kept"
}

# refused PATH ERRNO stands for a put whose body could not be uploaded.
refused() { refuse "$2"; }
