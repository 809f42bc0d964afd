"""These are the declarations of Databricks SQL: warehouses, and the objects that are saved on them."""
