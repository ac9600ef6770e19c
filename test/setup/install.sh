#!/bin/sh
# Installs those of the named Debian packages that are missing, and says which.
set -eu

if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. You need the equivalents of: $*" >&2
    exit 0
fi

for package in "$@"; do
    shift
    if ! dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed; then
        set -- "$@" "$package"
    fi
done
[ $# -gt 0 ] || exit 0

as_root() {
    if [ "$(id -u)" -eq 0 ]; then "$@"; else sudo "$@"; fi
}

if [ "$(id -u)" -ne 0 ] && ! command -v sudo >/dev/null; then
    echo "error: packages are missing, and there is no sudo to install them with" >&2
    echo " hint: as root, run: apt-get update && apt-get install $*" >&2
    exit 2
fi

echo "Installing with apt-get: $*"
# One unreachable source need not matter; if it does, the next command says so.
as_root apt-get update -qq || true
as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
