"""These are the cases of the rules about paths, external locations, credentials and connections."""

from rule_cases import case

UC = "2.1/unity-catalog"
ROLE = {"aws_iam_role": {"role_arn": "arn:aws:iam::111122223333:role/lake"}}
CONNECTOR = "/subscriptions/1/resourcegroups/data/providers/Microsoft.Databricks/accessConnectors/lake"
AZURE = {"azure_managed_identity": {"access_connector_id": CONNECTOR}}
PRINCIPAL = {"azure_service_principal": {"directory_id": "d", "application_id": "a", "client_secret": "made-up"}}
MYSQL = {"host": "db.invalid", "port": "3306", "user": "reader", "password": "made-up"}
CONTAINER = "abfss://raw@lake.dfs.core.windows.net/"


def credential(api, name="key", identity=ROLE, **fields):
    return api(f"POST {UC}/credentials", {"name": name, **identity, **fields})


def location(api, name="lake", url="s3://lake/raw", **fields):
    return api(f"POST {UC}/external-locations", {"name": name, "url": url, "credential_name": "key", **fields})


def lake(api, **fields):
    credential(api)
    return location(api, **fields)


def volume(api, url, name="files"):
    fields = {"catalog_name": "main", "schema_name": "default", "volume_type": "EXTERNAL", "storage_location": url}
    return api(f"POST {UC}/volumes", {"name": name, **fields})


def connection(api, options=MYSQL):
    return api(f"POST {UC}/connections", {"name": "shop", "connection_type": "MYSQL", "options": options})


def forced(twin):
    return f"?force={twin('true', 'false')}"


@case("storage-url-form")
def _(api, twin):
    lake(api, url=twin("s3://lake/raw", "lake/raw"))


@case("storage-url-form")
def _(api, twin):
    lake(api, url=twin("s3://lake/raw", "s3://arn:aws:s3:::lake/raw"))


@case("storage-url-form", cloud="azure")
def _(api, twin):
    credential(api, identity=AZURE)
    location(api, url=twin(CONTAINER, "abfss://lake.dfs.core.windows.net/raw"))


@case("storage-url-form", also_breaks=["storage-path-in-location"])
def _(api, twin):
    lake(api)
    api.sql(f"CREATE TABLE t (id INT) LOCATION '{twin('s3://lake/raw/t', 'dbfs:/mnt/t')}'")


@case("storage-url-encoding")
def _(api, twin):
    lake(api, url=twin("s3://lake/raw%20files", "s3://lake/raw files"))


@case("storage-url-cloud")
def _(api, twin):
    api(f"POST {UC}/metastores", {"name": "second", "storage_root": twin("s3://second", "gs://second")})


@case("storage-path-in-location")
def _(api, twin):
    lake(api)
    volume(api, twin("s3://lake/raw/files", "s3://lake/rawer/files"))


@case("storage-path-in-location")
def _(api, twin):
    lake(api)
    api.sql(f"CREATE SCHEMA sales MANAGED LOCATION '{twin('s3://lake/raw', 's3://lake')}'")


@case("storage-path-in-location")
def _(api, twin):
    lake(api)
    api.sql("CREATE TABLE t (id INT) LOCATION 's3://lake/raw/t'")
    api.sql(f"ALTER TABLE t SET LOCATION '{twin('s3://lake/raw/t/new', 's3://sea/t')}'")


@case("table-credential-exists")
def _(api, twin):
    credential(api)
    api.sql(f"CREATE TABLE t (id INT) LOCATION 's3://sea/t' WITH (CREDENTIAL {twin('key', 'other')})")


@case("storage-data-overlap")
def _(api, twin):
    lake(api)
    volume(api, "s3://lake/raw/files")
    api.sql(f"CREATE TABLE t LOCATION '{twin('s3://lake/raw/files2', 's3a://lake/raw/files/t')}' AS SELECT 1 AS id")


@case("storage-data-overlap")
def _(api, twin):
    lake(api)
    volume(api, "s3://lake/raw/files")
    api(f"POST {UC}/catalogs", {"name": "shop", "storage_root": twin("s3://lake/raw", "s3://lake/raw/files")})


@case("storage-managed-overlap")
def _(api, twin):
    lake(api)
    api(f"POST {UC}/catalogs", {"name": "shop", "storage_root": "s3://lake/raw/shop"})
    volume(api, twin("s3://lake/raw/shop/files", "s3://lake/raw/shop"))


@case("location-overlap")
def _(api, twin):
    lake(api)
    location(api, "all", twin("s3://lake/r", "s3://lake"))


@case("location-overlap")
def _(api, twin):
    lake(api)
    location(api, "other", "s3://lake/other")
    api(f"PATCH {UC}/external-locations/other", {"url": twin("s3://lake/other/in", "s3://lake/raw/in")})


@case("location-metastore-overlap")
def _(api, twin):
    root = api(f"GET {UC}/metastore_summary")["storage_root"]
    lake(api, url=twin(f"{root}-2/files", f"{root}/files"))


@case("location-read-only")
def _(api, twin):
    lake(api, read_only=twin(False, True))
    api(f"POST {UC}/catalogs", {"name": "shop", "storage_root": "s3://lake/raw/shop"})


@case("location-read-only")
def _(api, twin):
    lake(api)
    api.sql("CREATE TABLE t (id INT) LOCATION 's3://lake/raw/t'")
    api(f"PATCH {UC}/storage-credentials/key", {"read_only": twin(False, True)})
    api.sql("INSERT INTO t VALUES (1)")


@case("location-read-only")
def _(api, twin):
    lake(api, read_only=twin(False, True))
    volume(api, "s3://lake/raw/files")
    assert api.send("PUT 2.0/fs/files/Volumes/main/default/files/a.txt", body=b"a").status < 300


@case("location-credential-kind", cloud="azure")
def _(api, twin):
    credential(api, identity=twin(AZURE, ROLE))
    location(api, url=CONTAINER)


@case("location-credential-read-only")
def _(api, twin):
    credential(api, read_only=True)
    location(api, read_only=twin(True, False))


@case("location-file-events")
def _(api, twin):
    lake(api, enable_file_events=True, file_event_queue=twin({"managed_sqs": {}}, {}))


@case("location-file-events")
def _(api, twin):
    lake(api, enable_file_events=twin(True, False), file_event_queue={"managed_sqs": {}})


@case("location-queue-address")
def _(api, twin):
    url = twin("https://sqs.us-east-1.amazonaws.com/111122223333/events", "arn:aws:sqs:us-east-1:111122223333:events")
    lake(api, enable_file_events=True, file_event_queue={"provided_sqs": {"queue_url": url}})


@case("location-isolation-at-creation")
def _(api, twin):
    lake(api, isolation_mode=twin("ISOLATION_MODE_OPEN", "ISOLATION_MODE_ISOLATED"))


@case("location-in-use")
def _(api, twin):
    lake(api)
    api.sql("CREATE SCHEMA sales MANAGED LOCATION 's3://lake/raw'")
    api(f"DELETE {UC}/external-locations/lake{forced(twin)}")


@case("credential-one-identity")
def _(api, twin):
    credential(api, identity=twin(ROLE, {}))
    api(f"PATCH {UC}/credentials/key", {"comment": "it can be used"})


@case("credential-identity-fields")
def _(api, twin):
    credential(api, identity=twin(ROLE, {"aws_iam_role": {}}))


@case("credential-role-arn")
def _(api, twin):
    arn = twin("arn:aws-us-gov:iam::111122223333:role/data/lake", "arn:aws:iam::111122223333:instance-profile/lake")
    credential(api, identity={"aws_iam_role": {"role_arn": arn}})


@case("credential-azure-id", cloud="azure")
def _(api, twin):
    credential(api, identity={"azure_managed_identity": {"access_connector_id": twin(CONNECTOR, "lake")}})


@case("credential-cloud")
def _(api, twin):
    credential(api, identity=twin(ROLE, AZURE))


@case("credential-service-identity", cloud="azure")
def _(api, twin):
    credential(api, identity=PRINCIPAL, purpose=twin("STORAGE", "SERVICE"))


@case("credential-service-read-only")
def _(api, twin):
    credential(api, read_only=True, purpose=twin("STORAGE", "SERVICE"))


@case("credential-in-use")
def _(api, twin):
    lake(api)
    api(f"DELETE {UC}/storage-credentials/key{forced(twin)}")
    api(f"PATCH {UC}/external-locations/lake", {"url": "s3://sea"})


@case("credential-used-by-table")
def _(api, twin):
    credential(api)
    api.sql("CREATE TABLE t (id INT) LOCATION 's3://sea/t' WITH (CREDENTIAL key)")
    api(f"PATCH {UC}/storage-credentials/key", {"new_name": "renamed"})
    api(f"DELETE {UC}/storage-credentials/renamed{forced(twin)}")


@case("credential-is-metastore-root")
def _(api, twin):
    metastore_id = api(f"GET {UC}/metastore_summary")["metastore_id"]
    api(f"PATCH {UC}/metastores/{metastore_id}", {"storage_root_credential_id": credential(api)["id"]})
    api(f"DELETE {UC}/storage-credentials/key{forced(twin)}")


@case("credential-validation-target")
def _(api, twin):
    credential(api)
    api(f"POST {UC}/validate-credentials", {"credential_name": "key"} | twin({"url": "s3://lake"}, {}))


@case("credential-validation-purpose")
def _(api, twin):
    credential(api, purpose="SERVICE")
    api(f"POST {UC}/validate-credentials", {"credential_name": "key", "purpose": twin("SERVICE", "STORAGE")})


@case("connection-options")
def _(api, twin):
    connection(api, twin(MYSQL, {"host": "db.invalid", "port": "3306"}))


@case("connection-options")
def _(api, twin):
    connection(api)
    api(f"PATCH {UC}/connections/shop", {"options": twin(MYSQL, {}) | {"port": "3307"}})


@case("connection-type-fixed")
def _(api, twin):
    connection(api)
    api(f"PATCH {UC}/connections/shop", {"options": MYSQL, "connection_type": twin("MYSQL", "POSTGRESQL")})


@case("storage-url-blob-endpoint", cloud="azure")
def _(api, twin):
    credential(api, identity=AZURE)
    location(api, url=f"abfss://raw@lake.{twin('dfs', 'blob')}.core.windows.net/a.blob.b")


@case("location-queue-subscription", cloud="azure")
def _(api, twin):
    credential(api, identity=twin(AZURE, PRINCIPAL))
    queue = {"provided_aqs": {"queue_url": "https://lake.queue.core.windows.net/events"}}
    location(api, url=CONTAINER, enable_file_events=True, file_event_queue=queue)


@case("location-queue-subscription", cloud="azure")
def _(api, twin):
    credential(api, identity=PRINCIPAL)
    queue = {"managed_aqs": {"resource_group": "data", "subscription_id": twin("1", "")}}
    location(api, url=CONTAINER, enable_file_events=True, file_event_queue=queue)


@case("credential-in-use-identity-resent")
def _(api, twin):
    credential(api)
    api(f"PATCH {UC}/storage-credentials/key", ROLE | {"comment": "not in use"})
    location(api)
    api(f"PATCH {UC}/storage-credentials/key", {"comment": "with no identity"})
    api(f"PATCH {UC}/storage-credentials/key", ROLE | {"comment": "in use", "force": twin(True, False)})
