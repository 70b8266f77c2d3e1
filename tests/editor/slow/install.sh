#!/usr/bin/env bash
# Installs Neovim and Chromium unless they are there. Neovim goes into the folder $1 if it can.
set -euo pipefail
tools="$(cd "$(dirname "$1")" && pwd)/$(basename "$1")"
PATH="$tools/bin:$PATH"

have() { command -v "$1" >/dev/null; }

system_install="$(dirname "$0")/../../system_install.sh"

# The documented set-up needs 0.11, which is newer than what many systems package.
if ! have nvim || ! nvim --clean --headless -c 'execute has("nvim-0.11") ? "quit" : "cquit"'; then
    if have micromamba; then
        micromamba create --yes --quiet --prefix "$tools" -c conda-forge 'nvim>=0.11'
    else
        "$system_install" neovim nvim
    fi
fi

"$system_install" chromium chromium chromium-browser google-chrome
