#!/bin/sh
# Usage: unpack.sh LIST FOLDER
# Downloads the Debian packages that LIST names and unpacks them into FOLDER. Needs no root.
set -eu

packages=$(sed 's/#.*//' "$1" | tr -d '\r' | xargs)
mkdir -p "$2"
downloads=$(mktemp -d)
trap 'rm -rf "$downloads"' EXIT
trap 'exit 1' INT TERM

echo "Unpacking into $2: $packages"
# Run as root, apt would hand the download to a user who cannot write to our folder.
# shellcheck disable=SC2086
if ! (cd "$downloads" && apt-get -qq -o APT::Sandbox::User="$(id -un)" download $packages); then
    echo "error: cannot download $packages" >&2
    echo " hint: run 'sudo apt-get update' and try again, or use your own build with --set" >&2
    exit 1
fi
for package in "$downloads"/*.deb; do
    dpkg-deb -x "$package" "$2"
done
