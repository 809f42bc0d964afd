- id: tofu-harness-check
  name: Check the Databricks modules
  description: Applies the modules that a commit reaches to a fake Databricks workspace, before and after the commit.
  language: python
  # A first commit has no HEAD, and a run on a clean tree has no change. Both check every module, with no base.
  entry: |
    sh -c '
      if [ -n "$(git diff --name-only HEAD -- 2> /dev/null)" ]; then
        set -- --base HEAD "$@"
      fi
      exec tofu-harness check --each "$@"
    ' tofu-harness-check
  args: [.]
  pass_filenames: false
  always_run: true # pre-commit's filters leave out deleted files, and those are what loses data.
  verbose: true # A check that passes may still have findings.
  stages: [pre-commit, manual]
  minimum_pre_commit_version: 3.2.0
