name: grader verify
description: Checks that each problem's tests are valid, and that each solution gets its expected verdict.

inputs:
  arguments:
    description: Arguments for `grader verify`, such as a problem name or --strict. They are split at whitespace.
    default: ""
  working-directory:
    description: The directory of the workspace or problem to verify.
    default: .

runs:
  using: composite
  steps:
    # Computes the binary's cache key. hashFiles cannot, because the action's files are outside GITHUB_WORKSPACE.
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find Cargo.toml Cargo.lock build.rs src problems/p3956 -type f -print0 | sort -z | xargs -0 sha256sum | sha256sum)
        echo "key=$ImageOS-$RUNNER_ARCH-${hash%% *}" >> "$GITHUB_OUTPUT"

    - id: binary
      uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/grader
        key: grader-binary-${{ steps.source.outputs.key }}

    - if: steps.binary.outputs.cache-hit != 'true'
      shell: bash
      run: cargo install --locked --path "$GITHUB_ACTION_PATH" --root "$RUNNER_TEMP/grader"

    - uses: actions/cache@v5
      with:
        path: ${{ runner.temp }}/grader-cache
        key: grader-cache-${{ runner.arch }}-${{ github.sha }}
        restore-keys: grader-cache-${{ runner.arch }}-

    - shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        ARGUMENTS: ${{ inputs.arguments }}
        GRADER_CACHE_DIR: ${{ runner.temp }}/grader-cache
      run: |
        read -ra words <<< "$ARGUMENTS"
        "$RUNNER_TEMP/grader/bin/grader" verify "${words[@]}"
