#!/bin/sh
# Runs in a new fork. Ends the programs that came with the snapshot, and removes what the guest
# knew of the parent. A program counts if it is the guest, has the variable $mark, works under
# $root, or descends from one that counts. The machine's own services stay.
: "${root:?}" "${mark:?}"

# Sets name, parent, session and born for the process $1.
describe() {
    read -r stat 2>/dev/null <"/proc/$1/stat" || return
    name=${stat#*(}
    # shellcheck disable=SC2086 # The columns are numbers.
    set -- ${stat##*) }
    [ $# -ge 20 ] && [ "$1" != Z ] && parent=$2 session=$4 born=${20}
}

among() {
    case " $2 " in *" $1 "*) return 0 ;; esac
    return 1
}

# The sandbox ends with it.
is_entry_point() {
    [ "$parent" = 1 ] && [ "$session" = "$first_session" ] && [ $((born - first_born)) -lt 500 ]
}

counts() {
    among "$parent" "$found" && return
    mounts=$(readlink "/proc/$1/ns/mnt")
    [ "${mounts:-$own_mounts}" = "$own_mounts" ] || return
    case $name in easel-guest*) return 0 ;; esac
    grep -q "$mark=" "/proc/$1/environ" && return
    case $(readlink "/proc/$1/cwd")/ in "$root"/*) ! is_entry_point ;; *) false ;; esac
}

cd / || exit
own_mounts=$(readlink /proc/self/ns/mnt)
describe 1 && first_session=$session first_born=$born
spared=1 found='' parent=$$
while [ "$parent" -gt 1 ] && spared="$spared $parent" && describe "$parent"; do :; done

# Each is stopped as it is found, so that none starts another behind the search.
passes=0
while [ $((passes += 1)) -le 20 ]; do
    before=$found
    for process in /proc/[1-9]*; do
        process=${process#/proc/}
        among "$process" "$spared $found" && continue
        describe "$process" && counts "$process" 2>/dev/null && kill -s STOP "$process" 2>/dev/null &&
            found="$found $process"
    done
    [ "$found" = "$before" ] && break
done
# shellcheck disable=SC2086 # It is a list of numbers.
[ -z "$found" ] || kill -s KILL $found 2>/dev/null

user=$(id -u) || user=0
rm -rf "${HOME:-/nonexistent}/.local/state/easel" "/var/tmp/easel-$user" "/tmp/easel-$user" \
    "${TMPDIR:-/tmp}/.easel-$user" "/tmp/.easel-$user"
