#!/usr/bin/env bash
# Installs the editors and Chromium unless they are there: into the folder $1 where it can.
set -euo pipefail
folder=$(cd "$1" && pwd)
tools="$folder/tools"
PATH="$tools/bin:$folder/code-server/bin:$PATH"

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

# VS Code, served to a browser.
if ! have code-server; then
    if have micromamba; then
        micromamba create --yes --quiet --prefix "$folder/code-server" -c conda-forge 'code-server>=4.91'
    else
        "$system_install" code-server code-server
    fi
fi

# Microsoft's Python extension. What it depends on there is a whole editor, and Jupyter's extension.
if have micromamba && [ ! -d "$folder/python-extension" ]; then
    micromamba create --yes --quiet --no-deps --prefix "$folder/python-extension" -c conda-forge vscode-python
fi

"$system_install" chromium chromium chromium-browser google-chrome
