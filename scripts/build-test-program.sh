#!/bin/sh
# Usage: build-test-program.sh SOURCE OUTPUT
# Builds a program that the tests trace, with the command in its "// build:" line and any "// libs:".
set -eu
command=$(sed -n 's|^// build: ||p' "$1")
if [ -z "$command" ]; then
    echo "$1: no '// build:' line" >&2
    exit 1
fi
libraries=$(sed -n 's|^// libs: ||p' "$1")
source=$1
output=$2
# shellcheck disable=SC2086 # The lines are lists of words.
set -- $command $libraries
compiler=$1
shift
if [ -n "${CROSS_COMPILE:-}" ]; then
    case $compiler in
    *++) compiler=${CROSS_COMPILE}g++ ;;
    *) compiler=${CROSS_COMPILE}gcc ;;
    esac
fi
exec "$compiler" -Itests -o "$output" "$source" "$@"
