# .github/workflows/comment.yml
name: Review and comment
on: pull_request
permissions:
  contents: read
  pull-requests: write
jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - id: review
        uses: OWNER/fake-databricks@main
        with:
          paths: infra
          arguments: --assume --strict
      - if: ${{ !cancelled() && steps.review.outputs.report && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.pull_request.number }}
          REPORT: ${{ steps.review.outputs.report }}
        run: gh pr comment "$NUMBER" --body-file "$REPORT" --edit-last --create-if-none
