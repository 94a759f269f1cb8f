#!/bin/sh
# A stand-in for the Antigravity CLI. It notes how it was called, then does as the file `act` says.
here=$(dirname "$0")
echo "$1" >>"$here/calls"
[ "$1" = --version ] && echo 1.5.3 && exit
printf '%s\n' "$@" >"$here/arguments"
env >"$here/environment"
ls -A >"$here/files"
cat >"$here/stdin"
echo '{"event":"init"}'
# shellcheck source=/dev/null
. "$here/act"
