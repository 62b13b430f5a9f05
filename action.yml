name: Validate deerflow plugins
description: Check plugin bundles with deerflow's own loader, and annotate each problem at its line.
branding: {icon: check-circle, color: green}

inputs:
  bundles:
    description: The folders, zips or .wasm files to check. One path or glob on each line.
    default: "."
  build:
    description: If true, run `deerflow plugin build` on each folder first.
    default: "false"
  strict:
    description: If true, warnings fail the step too.
    default: "false"
  ignore:
    description: The rules of warnings to leave out, with commas or spaces between them.
    default: ""
  plugin-config:
    description: A YAML file with the config, grant and limits to load the bundles under.
    default: ""
  sarif-file:
    description: Also write the report to this file, as SARIF for code scanning.
    default: ""

runs:
  using: composite
  steps:
    # deerflow is built from this action's own source, so the ref in `uses:` chooses its version.
    - id: source
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        hash=$(find . -type f ! -path './.git/*' | LC_ALL=C sort | git hash-object --no-filters --stdin-paths | git hash-object --stdin)
        echo "hash=$hash" >>"$GITHUB_OUTPUT"
        echo "$RUNNER_TEMP/deerflow-bin" >>"$GITHUB_PATH"

    - id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/deerflow-bin
        key: deerflow-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - if: steps.cache.outputs.cache-hit != 'true' || inputs.build == 'true'
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - id: install
      if: steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -ldflags=-s -o "$RUNNER_TEMP/deerflow-bin/" ./cmd/deerflow

    # Saved here, and not after the job, so that a run which finds problems keeps it too.
    - if: steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/deerflow-bin
        key: ${{ steps.cache.outputs.cache-primary-key }}

    # Compiling Python takes minutes, so a repository that has Python plugins keeps it.
    - if: hashFiles('**/pyproject.toml', '**/plugin.source', '**/*.whl') != ''
      uses: actions/cache@v4
      with:
        path: |
          ~/.cache/deerflow/python
          ~/Library/Caches/deerflow/python
          ~/AppData/Local/deerflow/python
        key: deerflow-python-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.hash }}

    - id: validate
      shell: bash
      env:
        BUNDLES: ${{ inputs.bundles }}
        BUILD: ${{ inputs.build }}
        STRICT: ${{ inputs.strict }}
        IGNORE: ${{ inputs.ignore }}
        PLUGIN_CONFIG: ${{ inputs.plugin-config }}
        SARIF_FILE: ${{ inputs.sarif-file }}
      run: |
        flags=(--strict="$STRICT" --plugin-config="$PLUGIN_CONFIG")
        for rule in ${IGNORE//,/ }; do
          flags+=(--ignore="$rule")
        done
        # Split at line ends only, so that a path may have spaces.
        IFS=$'\r\n'
        # shellcheck disable=SC2206
        bundles=($BUNDLES)
        for bundle in "${bundles[@]}"; do
          if [ "$BUILD" = true ] && [ -d "$bundle" ]; then
            deerflow plugin build --plugin-config="$PLUGIN_CONFIG" -- "$bundle"
          fi
        done
        if [ -n "$SARIF_FILE" ]; then
          deerflow plugin validate --format sarif "${flags[@]}" -- "${bundles[@]}" >"$SARIF_FILE" || true
        fi
        deerflow plugin validate --format github "${flags[@]}" -- "${bundles[@]}"
