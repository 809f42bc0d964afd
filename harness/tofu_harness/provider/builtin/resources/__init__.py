"""This package has the built-in provider's resources and data sources, and lists them by their type's name."""

from tofu_harness.provider.builtin.resource import DataSource, ManagedResource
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

RESOURCES: dict[str, ManagedResource] = {
    resource.name: resource
    for resource in (
        securables.CatalogResource(),
        securables.SchemaResource(),
        securables.VolumeResource(),
        sql_table.SqlTableResource(),
        grants.GrantResource(),
        grants.GrantsResource(),
        tag.EntityTagAssignmentResource(),
        job.JobResource(),
        files.WorkspaceFileResource(),
        files.NotebookResource(),
        files.DirectoryResource(),
        secrets.SecretScopeResource(),
        secrets.SecretResource(),
        secrets.SecretAclResource(),
        group.GroupResource(),
        permissions.PermissionsResource(),
        compute.ClusterPolicyResource(),
        compute.SqlEndpointResource(),
        compute.ClusterResource(),
    )
}
DATA_SOURCES: dict[str, DataSource] = {
    source.name: source
    for source in (
        data_sources.CurrentUserDataSource(),
        data_sources.CatalogDataSource(),
        data_sources.CurrentMetastoreDataSource(),
        data_sources.SqlWarehouseDataSource(),
    )
}
