select site_id from {{ target.catalog }}.towers.sites where height_m > 50
