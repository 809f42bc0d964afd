name: Review a Databricks change
description: Applies the modules that a change reaches to a fake Databricks workspace, and reports what the change will do.

inputs:
  paths:
    description: The folders to search for root modules and contracts, one a line.
    default: .
  arguments:
    description: More options of `tofu-harness check`, quoted as in a shell. Nothing in them is expanded.
    default: ""
  base:
    description: The branch, tag or commit to compare with, or `none`. By default it follows from the event.
    default: ""

outputs:
  report:
    description: The path of the report, in Markdown. It is also set after a failed check.
    value: ${{ steps.check.outputs.report }}

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.12"
        update-environment: false # The job's later steps keep their own Python.

    # In a container or on a runner of your own, that Python does not find its library by itself.
    - id: library
      name: Find Python's library
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        echo "path=${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" >> "$GITHUB_OUTPUT"

    - id: base
      name: Fetch the base
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        LD_LIBRARY_PATH: ${{ steps.library.outputs.path }}
        PATHS: ${{ inputs.paths }}
        BASE: ${{ inputs.base }}
      run: |
        "$PYTHON" -I "$GITHUB_ACTION_PATH/action/base.py" >> "$GITHUB_OUTPUT"

    - id: caches
      name: Name the caches
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        LD_LIBRARY_PATH: ${{ steps.library.outputs.path }}
      run: |
        "$PYTHON" -I "$GITHUB_ACTION_PATH/action/caches.py" >> "$GITHUB_OUTPUT"

    # actions/cache itself saves only when the whole job passes, so restoring and saving are steps of their own.
    - id: cached-environment
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.caches.outputs.environment }}
        key: ${{ steps.caches.outputs.environment-key }}

    - name: Install fake-databricks
      if: steps.cached-environment.outputs.cache-hit != 'true'
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        LD_LIBRARY_PATH: ${{ steps.library.outputs.path }}
        ENVIRONMENT: ${{ steps.caches.outputs.environment }}
      run: |
        cd "$GITHUB_ACTION_PATH"
        "$PYTHON" -I -m venv --clear "$ENVIRONMENT"
        "$ENVIRONMENT/bin/python" -I -m pip install --quiet --constraint requirements/dev.txt '.[thrift]'

    - if: steps.cached-environment.outputs.cache-hit != 'true'
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.caches.outputs.environment }}
        key: ${{ steps.caches.outputs.environment-key }}

    - id: cached-tools
      uses: actions/cache/restore@v5
      with:
        path: ${{ steps.caches.outputs.tools }}
        key: ${{ steps.caches.outputs.tools-key }}
        restore-keys: ${{ steps.caches.outputs.tools-key-prefix }}

    # The exit code is held back until the last step, so that a failed check still saves its tools and its report.
    - id: check
      name: Check the change
      shell: bash
      env:
        ENVIRONMENT: ${{ steps.caches.outputs.environment }}
        LD_LIBRARY_PATH: ${{ steps.library.outputs.path }}
        FAKE_DATABRICKS_CACHE: ${{ steps.caches.outputs.tools }}
        PATHS: ${{ inputs.paths }}
        ARGUMENTS: ${{ inputs.arguments }}
        BASE_COMMIT: ${{ steps.base.outputs.commit }}
        PYTHONPATH: "" # The job's own packages must not replace ours.
      run: |
        results=$(mktemp -d "$RUNNER_TEMP/databricks-review-XXXXXX")
        exit_code=0
        "$ENVIRONMENT/bin/python" -I "$GITHUB_ACTION_PATH/action/check.py" "$results" || exit_code=$?
        {
          echo "exit-code=$exit_code"
          echo "results=$results"
          echo "artifact=$(basename "$results")"
          if [ -f "$results/report.md" ]; then
            echo "report=$results/report.md"
          fi
        } >> "$GITHUB_OUTPUT"

    - id: caches-after
      name: See whether the check installed a tool
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        LD_LIBRARY_PATH: ${{ steps.library.outputs.path }}
      run: |
        "$PYTHON" -I "$GITHUB_ACTION_PATH/action/caches.py" >> "$GITHUB_OUTPUT"

    - if: steps.caches-after.outputs.has-tools == 'true' && steps.caches-after.outputs.tools-key != steps.cached-tools.outputs.cache-matched-key
      uses: actions/cache/save@v5
      with:
        path: ${{ steps.caches.outputs.tools }}
        key: ${{ steps.caches-after.outputs.tools-key }}

    - if: steps.check.outputs.report != ''
      uses: actions/upload-artifact@v6
      continue-on-error: true # A full storage quota says nothing about the change.
      with:
        name: ${{ steps.check.outputs.artifact }} # It is random, since the jobs of a matrix may not share a name.
        path: ${{ steps.check.outputs.results }}

    - name: End as the check did
      shell: bash
      env:
        EXIT_CODE: ${{ steps.check.outputs.exit-code }}
      run: exit "$EXIT_CODE"
