# .gitlab-ci.yml
review:
  image: python:3.12
  rules:
    - if: $CI_MERGE_REQUEST_LABELS =~ /(^|,)allow-data-loss(,|$)/
      variables:
        LOSS_IS_MEANT: "true"
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
  variables:
    TOFU_HARNESS_PROVIDER: official
    FAKE_DATABRICKS_CACHE: $CI_PROJECT_DIR/.cache/fake-databricks
    PIP_CACHE_DIR: $CI_PROJECT_DIR/.cache/pip
  cache:
    key: fake-databricks
    paths: [.cache/fake-databricks, .cache/pip]
    when: always
  before_script:
    - pip install --quiet git+https://github.com/OWNER/fake-databricks@main
  script:
    - base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
    - git fetch --quiet --depth=1 origin "$base"
    - mkdir -p review
    - tofu-harness check --each infra --base "$base" --assume --strict ${LOSS_IS_MEANT:+--allow-data-loss}
      --markdown review/report.md --pages review/pages --junit review/junit.xml
  artifacts:
    when: always
    expose_as: Databricks review
    paths: [review/]
    reports:
      junit: review/junit.xml
