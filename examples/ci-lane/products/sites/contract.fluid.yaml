fluidVersion: "0.7.5"
kind: DataProduct
id: towers.sites
exposes:
  - exposeId: sites
    binding:
      platform: databricks
      location: {database: main, schema: towers, table: sites}
    policy:
      authz: {readers: ["group:analysts"]}
    contract:
      schema:
        - {name: site_id, type: long, required: true}
        - {name: kind, type: string}
        - {name: height_m, type: double}
