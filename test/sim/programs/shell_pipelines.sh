#!/bin/sh
# Pipelines, redirections, substitutions and the usual file tools.
set -eu

same() {
    [ "$1" = "$2" ] || echo "FAILED: '$1' is not '$2'"
    echo "$1"
}

mkdir -p a/b
printf 'pear\napple\npear\n' >a/b/fruit
cat >>a/b/fruit <<END
fig
END
cp -a a copy
mv copy/b/fruit copy/list
ln -s list copy/link
same "$(sort -u copy/link | tr '\n' ' ')" 'apple fig pear '
same "$(find copy | sort | xargs)" 'copy copy/b copy/link copy/list'
same "$(yes | head -n 20000 | wc -l)" 20000
same "$(tar -cf - a | tar -xOf - | grep -c pear)" 2
same "$(cat missing 2>&1 || echo "status $?")" 'cat: missing: No such file or directory
status 1'
rm -r a copy
same "$(ls -A)" ''
echo 'done'
