#!/usr/bin/env bash
# Usage: system_install.sh PACKAGE COMMAND...  Installs the package unless one of the commands exists.
set -euo pipefail
package=$1
shift

have() { command -v "$1" >/dev/null; }

for name in "$@"; do
    if have "$name"; then exit; fi
done
if have apt-get; then
    as_root=()
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -qq --no-install-recommends "$package" fonts-dejavu-core >/dev/null
elif have brew; then
    brew install "$package"
else
    echo "Install $package, put it on PATH, and run this again." >&2
    exit 1
fi
