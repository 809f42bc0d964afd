# .pre-commit-config.yaml
repos:
  - repo: https://github.com/OWNER/fake-databricks
    rev: main
    hooks:
      - id: tofu-harness-check
        args: [infra, --assume, --strict]
