groups: [analysts]
scripts:
  - match: {tags: {fluid_product: towers.risk}}
    result: FAILED
    error: "Command 'dbt build' returned non-zero exit status 1."
