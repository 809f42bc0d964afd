# .github/workflows/review.yml
name: Review
on: [pull_request, merge_group]
permissions:
  contents: read
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: OWNER/fake-databricks@main
        with:
          paths: infra
          arguments: --assume --strict
