# .github/workflows/label.yml
name: Review, with a label for lost data
on:
  pull_request:
    types: [opened, synchronize, reopened, labeled, unlabeled]
  merge_group:
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    env:
      LOSS_IS_MEANT: ${{ github.event_name != 'pull_request' || contains(github.event.pull_request.labels.*.name, 'allow-data-loss') }}
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/fake-databricks@main
        with:
          paths: infra
          arguments: --assume --strict ${{ env.LOSS_IS_MEANT == 'true' && '--allow-data-loss' || '' }}
