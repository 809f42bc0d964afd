"""The resources and data sources that the built-in provider has."""

from tofu_harness.provider.builtin.resource import DataSource, Resource
from tofu_harness.provider.builtin.resources import (
    compute,
    data_sources,
    files,
    grants,
    group,
    job,
    permissions,
    secrets,
    securables,
    sql_table,
    tag,
)

RESOURCES: dict[str, Resource] = {
    resource.name: resource
    for resource in (
        *(securables.Catalog(), securables.Schema(), securables.Volume(), sql_table.SqlTable()),
        *(grants.Grant(), grants.Grants(), tag.EntityTagAssignment(), job.JobResource()),
        *(files.WorkspaceFile(), files.Notebook(), files.Directory()),
        *(secrets.SecretScope(), secrets.Secret(), secrets.SecretAcl(), group.Group(), permissions.Permissions()),
        *(compute.ClusterPolicy(), compute.SqlEndpoint(), compute.Cluster()),
    )
}
DATA_SOURCES: dict[str, DataSource] = {
    source.name: source
    for source in (
        data_sources.CurrentUser(),
        data_sources.Catalog(),
        data_sources.CurrentMetastore(),
        data_sources.SqlWarehouse(),
    )
}
