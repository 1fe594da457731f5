#!/bin/sh
# Applies a batch by the rules of core/files/operation.h. easel sets the variables below, and adds
# `begin`, a line `run NUMBER EXPECTATION EXPECTED_MODE OPERATION ARGUMENTS...` for each operation,
# and `finish`. Each operation prints "NUMBER ERRNO KEPT". The bodies lie end to end in $staged, or
# else $unstored is the errno for which they do not.
# shellcheck disable=SC3013,SC3067,SC2012,SC2046 # every sh has -ef, -O and -G; ls is POSIX's stat
: "${root:?}" "${store:?}" "${journal:?}" "${floor:?}"
: "${staged=}" "${unstored=}" "${prune=}" "${judges_symlinks=}"
: "${pieces=}" "${source_times=}" "${own_times=}"
receipts=$store/receipts-2/$journal
archive=$store/kept-1

take_lock() {
    waited=0
    until ln -s $$ "$receipts.lock" 2>/dev/null; do
        if ! holder=$(ls -ld "$receipts.lock" 2>/dev/null); then
            # Its holder has just let go, or else there is no room for a lock.
            ln -s $$ "$receipts.lock" 2>/dev/null || [ ! -h "$receipts.lock" ] || continue
            return 0
        fi
        holder=${holder##* }
        if [ "$holder" = $$ ] || ! kill -0 "$holder" 2>/dev/null ||
            { [ $waited -ge 150 ] && [ -n "$(find "$receipts.lock" -mmin +2)" ]; }; then
            rm -f "$receipts.lock" || exit
        elif [ $((waited += 1)) -gt 150 ]; then
            echo 'an earlier batch is still running' >&2
            exit 1
        else
            sleep 0.1 2>/dev/null || { sleep 1 && waited=$((waited + 9)); }
        fi
    done
}

is_number() { case $1 in '' | *[!0-9]*) return 1 ;; esac }

# read_floor JOURNAL sets $stored_floor.
read_floor() {
    stored_floor=0
    [ ! -f "$store/receipts-2/$1.floor" ] || read -r stored_floor <"$store/receipts-2/$1.floor"
    is_number "$stored_floor" || stored_floor=0
}

raise_floor() {
    read_floor "$journal"
    [ "$floor" -gt "$stored_floor" ] || { floor=$stored_floor && return; }
    echo "$floor" 2>/dev/null 1<>"$receipts.floor" || return 0
    [ $((floor / 256)) -gt $((stored_floor / 256)) ] || return 0
    for page in "$receipts"-*; do
        ! is_number "${page##*-}" || [ "${page##*-}" -ge $((floor / 256)) ] || rm -f "$page"
    done
}

read_first_format() {
    first_newest=0
    [ -f "$store/receipts-1/$journal" ] || return 0
    while read -r line errno digit; do
        is_number "${digit:+$line}" || continue
        [ "$line" -le "$first_newest" ] || first_newest=$line
        [ "$errno" = 0 ] || eval "refused_$line=yes"
    done <"$store/receipts-1/$journal"
}

begin() {
    { [ -d "$archive" ] && [ -d "${receipts%/*}" ]; } ||
        (umask 077 && mkdir -p "${receipts%/*}" "$archive" 2>/dev/null)
    umask 022
    cd "$root" 2>/dev/null || { mkdir -p "$root" && cd "$root"; } || exit
    # An earlier run whose answer was lost has removed the bodies, and left receipts.
    if [ -f "$staged" ]; then exec 3<"$staged"; else exec 3</dev/null; fi
    take_lock
    trap 'rm -f "$receipts.lock" ${staged:+"$staged"}' EXIT
    raise_floor
    read_first_format
    page='' pages=' ' room=''
}

# Sets $receipt to "WORD A B C ." for $number, or to nothing.
find_receipt() {
    page=$receipts-$((number / 256))
    case $pages in
    *" ${page##*-} "*) ;;
    *)
        pages="$pages${page##*-} "
        [ ! -f "$page" ] || while read -r line receipt || [ -n "$line" ]; do
            case $receipt in *' .') ! is_number "$line" || eval "receipt_$line=\$receipt" ;; esac
        done <"$page"
        ;;
    esac
    eval "receipt=\${receipt_$number-} refused=\${refused_$number-}"
    case $receipt in done* | withdrawn*) return ;; esac
    if [ "$number" -lt "$floor" ] || { [ "$number" -le "$first_newest" ] && [ -z "${refused-}" ]; }; then
        read_kept "$kept"
        receipt="done $digit 0 0 ."
    fi
}

record() { printf '\n%s %s %s %s %s .' "$number" "$1" "${2-0}" "${3-0}" "${4-0}" 2>/dev/null >>"$page"; }

# read_kept CONTENT sets $digit.
read_kept() {
    digit=0
    [ ! -f "$1" ] || [ ! -f "$1.info" ] || read -r digit _ <"$1.info"
    case $digit in [012]) ;; *) digit=0 ;; esac
}

# Operations run in a subshell, which ends with 100 + errno or with a tool's complaint.
refuse() { exit $((100 + $1)); }

errno_of() {
    case $1:$2 in
    1[0-9][0-9]:* | 225:*) errno=$(($1 - 100)) ;;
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

attempt() {
    set -f
    part=./.easel-part-$journal-$number has_kept='' label=${2#./}
    trap '[ $? -eq 0 ] || rm -f "$part" ${pieces:+"$part.body"} ${has_kept:+"$kept" "$kept.info"}' EXIT
    "$@"
    exit
}

try() {
    [ "$1" != remove ] || look_for_room
    complaint=$(attempt "$@" 2>&1)
    status=$? errno=0
    [ $status -ne 99 ] || { echo 'an upload arrived damaged' >&2 && exit 1; }
    [ $status -eq 0 ] || errno_of $status "$complaint"
    read_kept "$kept"
    case $errno in
    0) record 'done' "$digit" ;;
    125) record withdrawn ;;
    *) digit=0 ;;
    esac
}

run() {
    number=$1 expected=$2 expected_mode=$3 kept=$archive/$journal-$1
    shift 3
    find_receipt
    case $receipt in
    done*)
        errno=0 digit=${receipt#* } && digit=${digit%% *}
        case $1 in put | append) [ "$3" -eq 0 ] || copy_body "$3" >/dev/null 2>&1 ;; esac
        ;;
    withdrawn*) errno=125 && read_kept "$kept" ;;
    *) try "$@" ;;
    esac
    echo "$number $errno $digit"
    [ "$digit" = 0 ] || prune=yes
    [ "$errno" != 28 ] || ! give_way || echo room
    [ "$errno" = 0 ] || finish
}

# Drops the older half of the kept versions that are no conflicts, and fails if there is none.
give_way() (
    cd "$archive" 2>/dev/null || exit
    set -- $(ls -tr | while read -r name; do
        read_kept "$name"
        [ "$digit" != 1 ] || echo "$name"
    done)
    [ $# -gt 0 ] || exit
    left=$(($# / 2))
    while [ $# -gt $left ]; do
        rm -f "./$1" "./$1.info"
        shift
    done
)

is_full() {
    set -- $(df -Pk "$store" 2>/dev/null | { read -r _ && read -r _ total _ free _ && echo "$total $free"; })
    is_number "${1-}" && is_number "${2-}" && [ "$2" -lt 16384 ] && [ "$2" -lt $(($1 / 20)) ]
}

# Sets $room to "scarce" or "ample", once in a batch.
look_for_room() {
    [ -z "$room" ] || return 0
    room=ample
    if is_full; then
        room=scarce
        while give_way && is_full; do :; done
        touch "$store/was-full" 2>/dev/null
    elif [ -f "$store/was-full" ] && [ -n "$(find "$store/was-full" -mmin -10)" ]; then
        room=scarce
    fi
}

# expire NAME drops a kept version, unless it is a conflict that the client has yet to fetch.
expire() {
    read_kept "$1"
    read_floor "${1%-*}"
    if [ "$digit" = 2 ] && is_number "${1##*-}" && [ "${1##*-}" -ge "$stored_floor" ]; then
        [ -n "$(find "./$1.info" -mtime +89)" ] || return
    fi
    rm -f "./$1.info" "./$1"
}

finish() {
    [ -n "$prune" ] && cd "$archive" || exit 0
    find . -name '*.info' -mtime +6 | while read -r info; do
        info=${info#./}
        expire "${info%.info}"
    done
    find "$store/transit" -type f -mmin +60 -exec rm -f {} + 2>/dev/null
    find "$store"/receipts-[12] ! -type d -mtime +89 -exec rm -f {} + 2>/dev/null
    set -- $(du -sk .)
    excess=$(($1 - 1048576))
    [ $excess -le 0 ] || ls -tr | while [ $excess -gt 0 ] && read -r info; do
        [ "$info" != "${info%.info}" ] || continue
        set -- $(du -k "./${info%.info}" 2>/dev/null) 0
        ! expire "${info%.info}" || excess=$((excess - $1))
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

# Work goes on in the same directory if the sandbox renames it. Sets $name to the path from there.
enter() {
    make_parents "$1"
    cd -P "${1%/*}" || refuse 13
    name=./${1##*/}
}

# Sets $target, whose last newlines a bare substitution would lose.
read_target() {
    target=$(readlink "$1" && echo .) || exit
    target=${target%?.}
}

# $expected is "ours" or "theirs", and then "any", "absent", "content CKSUM SIZE",
# "symlink CKSUM SIZE" or "times SIZE SECONDS".
matches() {
    case $expected in
    *any) return 0 ;;
    *content*) is_file "$1" && set -- $(cksum <"$1") ;;
    *symlink*) [ -h "$1" ] && read_target "$1" && set -- $(printf %s "$target" | cksum) ;;
    *times*) is_file "$1" &&
        set -- $(stat -c '%s %Y' "$1" 2>/dev/null || { wc -c <"$1" && echo "${expected##* }"; }) ;;
    *) false ;;
    esac && [ "${expected#* * }" = "$*" ]
}

# keep DIGIT PATH ln|cp
keep() {
    if [ -f "$kept" ] && ! { is_file "$2" && cmp -s "$kept" "$2"; }; then
        # An attempt that was killed has kept another version under this name, its only copy.
        spare=$archive/$(printf '%08x%.8s' $$ "$journal")-$number
        ln "$kept.info" "$spare.info" && mv "$kept" "$spare" && rm "$kept.info"
    fi
    has_kept=yes
    [ ! -e "$kept" ] || rm -f "$kept"
    { printf '%s %s' "$1" "$label" >"$kept.info"; } 2>/dev/null || return 128
    if [ -h "$2" ]; then
        read_target "$2"
        printf %s "$target" >"$kept" || return 128
    else
        { [ "$3" = ln ] && ln "$2" "$kept" 2>/dev/null; } || cp "$2" "$kept"
    fi
}

# keep_symlink PATH [REPLACEMENT]
keep_symlink() {
    [ -n "$judges_symlinks" ] && ! matches "$1" || return 0
    if [ -h "${2-}" ]; then
        read_target "$2" && wanted=$target && read_target "$1"
        [ "$wanted" != "$target" ] || return 0
    fi
    keep 2 "$1" cp || exit
}

# displace PATH [REPLACEMENT]
displace() {
    [ ! -h "$1" ] || keep_symlink "$@"
    is_file "$1" || return 0
    digit=2
    if matches "$1"; then
        [ "${expected%% *}" != ours ] && { [ $# -gt 1 ] || [ "$room" != scarce ]; } || return 0
        digit=1
    fi
    if is_file "${2-}" && cmp -s "$1" "$2"; then
        return 0
    fi
    keep $digit "$1" ln && return
    status=$?
    [ $digit = 1 ] && { [ $status = 128 ] || is_full; } || exit $status
    rm -f "$kept" "$kept.info"
}

# Unlike mv alone, this never moves into a directory.
replace() {
    if is_directory "$2"; then
        is_directory "$1" || refuse 21
        rmdir "$2" || exit
    elif is_directory "$1" && exists "$2"; then
        refuse 20
    fi
    displace "$2" "$1"
    if [ -d "$2" ]; then
        mv -fT "$1" "$2" 2>/dev/null && return
        rm -f "$2" || exit
    fi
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

touch_if_expected() {
    case $expected in *times* | *content*) ! is_file "$1" || matches "$1" || return 0 ;; esac
    set_time "$@"
}

# copy_owner MODEL FILE fails if MODEL is no regular file.
copy_owner() {
    is_file "$1" || return
    [ -O "$1" ] && [ -G "$1" ] && return 0
    set -f
    set -- "$2" $(ls -ldn "$1")
    chown "$4:$5" "$1" 2>/dev/null || chgrp "$5" "$1" 2>/dev/null || :
}

# merge_mode OURS PATH PREDECESSOR sets $mode to ours, with the bits that only the sandbox changed.
merge_mode() {
    mode=$1
    [ -n "$expected_mode" ] || return 0
    exists "$2" || shift
    is_file "$2" && theirs=$(stat -c 0%a "$2" 2>/dev/null) || return 0
    theirs=$((mode ^ ((theirs ^ expected_mode) & ~(mode ^ expected_mode))))
    [ $theirs -eq $((mode)) ] || mode=$(printf %05o $theirs)
}

# A body that is larger than a batch comes alone.
copy_body() {
    if [ "$1" -gt 33554432 ]; then cat <&3; else dd bs="$1" count=1 <&3; fi
}

# take_body SIZE CKSUM
take_body() {
    umask 077
    ! exists "$part" || rm -f "$part"
    if [ "$1" -eq 0 ]; then
        true >"$part" || exit
    else
        [ -z "$unstored" ] || refuse "$unstored"
        copy_body "$1" >"$part" || exit
        [ "$(cksum <"$part")" = "$2 $1" ] || exit 99
    fi
}

has_times() {
    is_file "$1" && [ "$(stat -c '%s %Y' "$1" 2>/dev/null)" = "$2" ]
}

# Makes the whole file out of the body of a ranged put. Each of $pieces is a size, after "s" for the
# source's bytes at the same offset, "h" for a hole or "b" for the body's next bytes.
assemble() {
    source=$name offset=0 taken=0 times=$source_times
    case $receipt in patching*) ! is_file "$kept" || source=$kept ;; esac
    [ "$source" = "$name" ] || times=$(stat -c '%s %Y' "$source")
    ! has_times "$source" "$own_times" || times=$own_times
    mv -f "$part" "$part.body" && true >"$part" || exit
    for piece in $pieces; do
        size=${piece#?}
        case $piece in
        s*)
            ! has_times "$source" "$times" || after "$source" $offset | head -c "$size" >>"$part" || exit
            has_times "$source" "$times" || refuse 43
            ;;
        h*) dd if=/dev/null of="$part" bs=1 seek=$((offset + size)) ;;
        *) after "$part.body" $taken | head -c "$size" >>"$part" && taken=$((taken + size)) ;;
        esac || exit
        offset=$((offset + size))
    done
    rm -f "$part.body"
    [ "$(size_of "$part")" = "${own_times% *}" ] || refuse 5
}

# put PATH SIZE CKSUM MODE ISO_TIME TOUCH_TIME [PREDECESSOR]
put() {
    predecessor=${7:+$PWD/$7}
    enter "$1"
    take_body "$2" "$3"
    [ -z "$pieces" ] || assemble
    copy_owner "$name" "$part" || copy_owner "$predecessor" "$part"
    merge_mode "$4" "$name" "$predecessor"
    chmod "$mode" "$part" && set_time "$part" "$5" "$6" && replace "$part" "$name"
}

size_of() { echo $(($(wc -c <"$1"))); }
after() { tail -c +$(($2 + 1)) "$1"; }
in_hex() { od -An -v -tx1 | tr -d '\n'; }

# has_landed PATH: an earlier attempt was an append whose bytes are where it meant to put them.
has_landed() {
    # shellcheck disable=SC2086 # it has four words
    set -- "$1" $receipt
    [ "${2-}" = appending ] && is_file "$1" &&
        [ "$(after "$1" "$3" | head -c "$4" | cksum)" = "$5 $4" ]
}

# find_earlier SIZE sets $offset and $present to where an earlier attempt began, and how far it got.
find_earlier() {
    # shellcheck disable=SC2086 # it has four words
    set -- "$1" $receipt
    [ "${2-}" = appending ] && [ "$offset" -gt "$3" ] || return 0
    ours=$(in_hex <"$part") there=$(after "$name" "$3" | in_hex)
    case $there in *"$ours"*) present=$1 offset=$3 && return ;; esac
    case $ours in "$there"*) present=$((offset - $3)) offset=$3 ;; esac
}

# append PATH SIZE CKSUM MODE ISO_TIME TOUCH_TIME
append() {
    enter "$1"
    ! is_directory "$name" || refuse 21
    is_file "$name" || ! exists "$name" || refuse 22
    part=$store/transit/$journal-$number is_new=''
    take_body "$2" "$3"
    exists "$name" || { is_new=yes && true >>"$name" && chmod "$4" "$name"; } || exit
    was_expected=''
    case $expected in *absent) was_expected=$is_new ;; *) ! matches "$name" || was_expected=yes ;; esac
    offset=$(size_of "$name") present=0
    find_earlier "$2"
    [ "$present" -gt 0 ] || record appending "$offset" "$2" "$3" || take_back 128
    after "$part" "$present" >>"$name" || take_back $?
    rm -f "$part"
    [ -z "$was_expected" ] || [ "$(size_of "$name")" -ne $((offset + $2)) ] ||
        set_time "$name" "$5" "$6" 2>/dev/null || :
}

# take_back STATUS cuts off the half that a failed append left, unless another writer added to it.
take_back() {
    case $(in_hex <"$part") in
    "$(after "$name" "$offset" | in_hex)"*)
        dd if=/dev/null of="$name" bs=1 seek="$offset" 2>/dev/null && record undone
        ;;
    esac
    [ -z "$is_new" ] || [ -s "$name" ] || rm -f "$name"
    exit "$1"
}

withdraw() { has_landed "$1" || refuse 125; }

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
    enter "$1"
    rm -f "$part" && ln -s -- "$2" "$part" && replace "$part" "$name"
}

make_link() {
    [ ! "$1" -ef "$2" ] || [ -h "$1" ] || return 0
    source=$PWD/$2
    enter "$1"
    rm -f "$part" && ln "$source" "$part" && replace "$part" "$name"
}

# Sets $inode.
read_inode() {
    set -- $(ls -di "$1") 0
    inode=$1
}

# The guest exchanges two names and then removes one, and may have been killed in between.
has_moved() {
    # shellcheck disable=SC2086 # it has four words
    set -- "$1" "$2" $receipt
    [ "${3-}" = renaming ] && exists "$1" && read_inode "$1" && [ "$inode" = "$4" ] || return
    ! { is_file "$2" && [ "$4" != "$5" ] && read_inode "$2" && [ "$inode" = "$5" ]; } || rm -f "$2"
}

# move PATH FROM [PREDECESSOR]
move() {
    ! has_moved "$1" "$2" || return 0
    exists "$2" || refuse 2
    read_inode "$2"
    record renaming "$inode"
    # rename(2) leaves two names of one file alone, where mv complains.
    ! { is_file "$1" && is_file "$2" && [ "$1" -ef "$2" ]; } || return 0
    make_parents "$1"
    ! is_file "$2" || [ -u "$2" ] || [ -g "$2" ] || copy_owner "${3-}" "$2"
    if [ -n "$expected_mode" ] && is_file "$2" && ours=$(stat -c 0%a "$2" 2>/dev/null); then
        merge_mode "$ours" "$1" "${3-}"
        [ "$mode" = "$ours" ] || chmod "$mode" "$2"
    fi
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
    label=${2#./}
    [ ! -h "$1" ] || keep_symlink "$1"
    is_file "$1" && ! matches "$1" || return 0
    keep 2 "$1" cp
}
