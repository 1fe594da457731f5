#!/bin/bash
# Makes, on this machine, the repository that a new sandbox gets. It is a new one, into which only
# named things are carried, so no hook, setting or credential comes along by oversight.
#   MODE SOURCE TARGET BRANCH PACK_LIMIT [EXCLUSION...]
# MODE is "whole", or "bare" for the .git directory alone. Standard output takes notices.
set -euo pipefail
shopt -s inherit_errexit
mode=$1 source=$2 target=$3 branch=$4 pack_limit=$5
shift 5
exclusions=("${@/#/--exclude=}")
unset GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE

fail() {
    echo "$1" >&2
    exit 1
}

git() {
    command git -c core.hooksPath=/dev/null -c core.fsmonitor=false -c gc.auto=0 \
        -c maintenance.auto=false "$@"
}

# An ssh address needs its user's name. In any other, that may be the token.
without_credentials() {
    sed -E 's,^((git\+)?ssh://[^:/@]*):[^/]*@,\1@,; /^(git\+)?ssh:/! s,://[^/]*@,://,
            /^https?:/ s,[?#].*,,' <<<"$1"
}

# carry_settings FROM TO
carry_settings() {
    local entry key value
    while IFS= read -r -d '' entry; do
        key=${entry%%$'\n'*} value=${entry#*$'\n'}
        [[ $key != *url && $key != *.remote ]] || value=$(without_credentials "$value")
        git -C "$2" config --add "$key" "$value"
    done < <(
        git -C "$1" config --local -z --get-regexp \
            '^(remote\..*\.(url|pushurl|fetch)|branch\..*\.(remote|merge)|submodule\..*\.url)$' || :
        git -C "$1" config -z --get-regexp '^(user\.(name|email)|core\.(autocrlf|eol))$' || :
    )
}

# carry_history FROM TO
carry_history() {
    local head
    git init -q --template= --object-format="$(git -C "$1" rev-parse --show-object-format)" "$2"
    head=$(git -C "$1" rev-parse -q --verify HEAD || :)
    git -C "$2" -c fetch.unpackLimit=1 -c protocol.file.allow=always fetch -q --update-head-ok \
        --update-shallow --no-recurse-submodules --no-write-fetch-head "$1" ${head:+HEAD} \
        '+refs/heads/*:refs/heads/*' '+refs/remotes/*:refs/remotes/*' '+refs/tags/*:refs/tags/*'
    if git -C "$1" symbolic-ref -q HEAD >/dev/null; then
        git -C "$2" symbolic-ref HEAD "$(git -C "$1" symbolic-ref HEAD)"
    else
        git -C "$2" update-ref --no-deref HEAD "$head"
    fi
    carry_settings "$1" "$2"
}

# carry_index FROM TO: with the content that is staged and in no commit.
carry_index() {
    git -C "$1" ls-files --stage | sed -E '/^160000/d; s/^[0-9]+ ([0-9a-f]+).*/\1/' |
        git -C "$2" cat-file --batch-check | sed -n 's/ missing$//p' |
        git -C "$1" pack-objects -q --stdout | git -C "$2" unpack-objects -q
    git -C "$1" ls-files -z --stage | git -C "$2" update-index -z --index-info
    git -C "$1" ls-files -z -t | sed -zn 's/^S //p' |
        git -C "$2" update-index -z --skip-worktree --stdin
}

# carry_files FROM TO: as they are now, so with whatever is not committed. A tracked one may be gone.
carry_files() {
    git -C "$1" ls-files -z --cached --others --exclude-standard "${exclusions[@]}" | sort -zu |
        tar -C "$1" -c --null --no-recursion --ignore-failed-read --warning=no-failed-read -T - |
        tar -C "$2" -x --no-same-owner
}

# carry_nested FROM TO: submodules, and repositories that merely lie there.
carry_nested() {
    local path
    while IFS= read -r -d '' path; do
        [ ! -e "$1/$path/.git" ] || carry_worktree "$1/$path" "$2/$path"
    done < <(
        git -C "$1" ls-files -z --stage | sed -zn 's/^160000[^\t]*\t//p'
        [ "$mode" = bare ] ||
            git -C "$1" ls-files -z --others --exclude-standard "${exclusions[@]}" | sed -zn 's,/$,,p'
    )
}

# An excluded file that git tracks must not look deleted, or an agent would commit that.
drop_excluded() {
    [ ${#exclusions[@]} -gt 0 ] || return 0
    local excluded=(git -C "$1" ls-files -z --cached --ignored "${exclusions[@]}")
    "${excluded[@]}" | git -C "$1" update-index -z --skip-worktree --stdin
    "${excluded[@]}" | (cd "$1" && xargs -0r rm -rf --)
}

finish() {
    drop_excluded "$1"
    [ -z "$pack_limit" ] || git -C "$1" repack -qad --max-pack-size="$pack_limit"
    rm -rf "$1/.git/logs"
}

# carry_worktree FROM TO
carry_worktree() {
    carry_history "$1" "$2"
    carry_index "$1" "$2"
    [ "$mode" = bare ] || carry_files "$1" "$2"
    carry_nested "$1" "$2" </dev/null
    finish "$2"
}

# carry_branch FROM TO
carry_branch() {
    carry_history "$1" "$2"
    git -C "$2" checkout -qf "$branch" -- 2>/dev/null || fail "$source has no branch or tag '$branch'"
    [ -z "$(git -C "$1" status --porcelain)" ] ||
        echo "the uncommitted work in $source is on another branch, and is left out"
    finish "$2"
}

clone_address() {
    git -c advice.detachedHead=false clone -q --template= --no-local --origin origin \
        ${branch:+"--branch=$branch"} -- "$source" "$target"
    git -C "$target" config remote.origin.url "$(without_credentials "$source")"
    finish "$target"
}

type -P git >/dev/null || fail "git is not installed here"
[[ $branch != -* ]] || fail "'$branch' is no branch's name"
if [ ! -d "$source" ] || [ "$(git -C "$source" rev-parse --is-bare-repository 2>&1)" = true ]; then
    clone_address
    exit
fi
top=$(git -C "$source" rev-parse --show-toplevel 2>&1) || case $top in
*'dubious ownership'*) fail "git declines to work in $source: for a sandbox, use 'easel fork'" ;;
*) fail "$source is in no git repository: --copy takes any directory" ;;
esac
if [ -z "$branch" ] || [ "$branch" = "$(git -C "$top" branch --show-current)" ]; then
    carry_worktree "$top" "$target"
else
    carry_branch "$top" "$target"
fi
