#!/bin/sh
# Usage: manual-page.sh CACHECHECK <TEMPLATE >PAGE
# Fills in the template's @VERSION@, and its @COMMANDS@ from each command's own --help.
set -eu
cachecheck=$1

# With so wide a margin, each option and each paragraph is one line.
describe() {
    ARGP_HELP_FMT=rmargin=2000,opt-doc-col=60,no-dup-args-note "$cachecheck" "$1" --help |
        sed -e 's/\\/\\e/g' -e 's/-/\\-/g' -e "s/'/\\\\(aq/g" | awk -v command="$1" '
        BEGIN { print ".SS " command }
        /^ *$/ || /\\-\\-(help|usage|version) / { next }
        /^Examples:/ { print ".PP\nExamples:\n.RS 4\n.nf"; examples = 1; next }
        examples { print substr($0, 3); next }
        sub(/^(Usage:|  or: ) /, "") { print ".B " $0 "\n.br"; next }
        sub(/^ +/, "") { sub(/  +/, "\n\\\\\\&"); print ".TP\n.B " $0; next }
        { print ".PP\n" $0 }
        END { print ".fi\n.RE" }'
}

sed "s/@VERSION@/$("$cachecheck" --version)/" | while IFS= read -r line; do
    if [ "$line" = @COMMANDS@ ]; then
        for command in $("$cachecheck" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
            describe "$command"
        done
    else
        printf '%s\n' "$line"
    fi
done
