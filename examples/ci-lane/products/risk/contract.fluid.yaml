fluidVersion: "0.7.5"
kind: DataProduct
id: towers.risk
consumes:
  - {productId: towers.sites, exposeId: sites}
exposes:
  - exposeId: tall_sites
    binding:
      platform: databricks
      location: {database: main, schema: towers_risk, table: tall_sites}
    contract:
      schema:
        - {name: site_id, type: long}
builds:
  - {id: rank, engine: dbt, repository: ./dbt, properties: {model: tall_sites}}
