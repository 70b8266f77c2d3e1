#!/usr/bin/env bash
# Installs Neovim and Chromium unless they are there. Neovim goes into the folder $1 if it can.
set -euo pipefail
tools="$(cd "$(dirname "$1")" && pwd)/$(basename "$1")"
PATH="$tools/bin:$PATH"

have() { command -v "$1" >/dev/null; }

system_install() {
    if have apt-get; then
        local as_root=()
        [ "$(id -u)" = 0 ] || as_root=(sudo)
        "${as_root[@]}" apt-get update -qq
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "$1" fonts-dejavu-core
    elif have brew; then
        brew install "$1"
    else
        echo "Install $1, put it on PATH, and run this again." >&2
        exit 1
    fi
}

# The documented set-up needs 0.11, which is newer than what many systems package.
if ! have nvim || ! nvim --clean --headless -c 'execute has("nvim-0.11") ? "quit" : "cquit"'; then
    if have micromamba; then
        micromamba create --yes --quiet --prefix "$tools" -c conda-forge 'nvim>=0.11'
    elif ! have nvim; then
        system_install neovim
    fi
fi

have chromium || have chromium-browser || have google-chrome || system_install chromium
