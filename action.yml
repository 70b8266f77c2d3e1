name: leaklint
description: Find data leakage in ML notebooks and Python scripts
branding:
  icon: droplet
  color: blue

inputs:
  paths:
    description: The files and folders to check, one on each line
    default: "."
  args:
    description: More options for `leaklint check`, split at white space
    default: ""
  output-format:
    description: The form of the report; `github` annotates the pull request
    default: github
  output-file:
    description: A file to write the report to, instead of the log
    default: ""
  plugins:
    description: Plugins to install beside leaklint, one pip requirement on each line
    default: ""
  working-directory:
    description: The folder to run in
    default: "."
  python-version:
    description: The Python that runs leaklint, 3.11 or later; the checked code may be for any
    default: "3.13"

runs:
  using: composite
  # Inputs reach the scripts as variables, never as text in them, so none can run as code.
  steps:
    - name: Set up Python
      id: python
      uses: actions/setup-python@v6
      with:
        python-version: ${{ inputs.python-version }}
        update-environment: false

    - name: Install leaklint
      id: install
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PLUGINS: ${{ inputs.plugins }}
      run: |
        venv="$RUNNER_TEMP/leaklint"
        "$PYTHON" -I -m venv --clear "$venv"
        bin="$venv/bin"
        [ -d "$bin" ] || bin="$venv/Scripts"
        requirements=("$GITHUB_ACTION_PATH")
        while IFS= read -r line; do
          if [ -n "$line" ]; then requirements+=("$line"); fi
        done <<< "$PLUGINS"
        "$bin/python" -I -m pip install --quiet --disable-pip-version-check "${requirements[@]}"
        echo "command=$bin/leaklint" >> "$GITHUB_OUTPUT"

    - name: Run leaklint
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ steps.install.outputs.command }}
        PATHS: ${{ inputs.paths }}
        ARGS: ${{ inputs.args }}
        FORMAT: ${{ inputs.output-format }}
        REPORT: ${{ inputs.output-file }}
      run: |
        call=("$COMMAND" check --no-cache --output-format "$FORMAT")
        if [ -n "$REPORT" ]; then call+=(--output-file "$REPORT"); fi
        if [ -n "${GITHUB_STEP_SUMMARY:-}" ]; then call+=(--summary-file "$GITHUB_STEP_SUMMARY"); fi
        read -r -d '' -a extra <<< "$ARGS" || true
        call+=("${extra[@]}" --)
        while IFS= read -r line; do
          if [ -n "$line" ]; then call+=("$line"); fi
        done <<< "$PATHS"
        "${call[@]}"
