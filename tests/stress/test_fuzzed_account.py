"""These tests send the account's routes valid requests in any order, and spoiled ones, about objects that exist."""

import json

from fake_databricks import FakeDatabricks, create_app
from kept import KeptFake
from mutations import spoiled_document

ACCOUNT = "/api/2.0/accounts/any"
CATALOG = "/api/2.1/unity-catalog"
NAMES = ("ana@example.com", "ben@example.com", "analysts", "admins", "users", "account users", "admin@example.com")
NAME_FIELDS = {"Users": "userName", "Groups": "displayName", "ServicePrincipals": "applicationId"}
TEAM = {"users": [NAMES[0]], "groups": {"analysts": [NAMES[0]]}}


def requests_about(account, chance):
    """Gives valid requests about principals, a workspace and a metastore that are picked by chance."""
    pick = chance.choice
    workspace = pick(list(account.workspaces.values()))
    directory = pick((account, workspace)).identity.directory
    principal, member = (pick(directory.all()) for _ in range(2))
    metastore_id = pick([hosted.metastore.root.id for hosted in account.metastores] or ["none"])
    scim = f"{pick((f'{ACCOUNT}/scim/v2', '/api/2.0/preview/scim/v2'))}/{principal.kind}"
    members = [{"value": member.id}]
    document = {NAME_FIELDS[principal.kind]: pick(NAMES), "members": members, "groups": pick(([], members))}
    operation = {"op": pick(("add", "remove", "replace")), "path": "members", "value": members}
    assignments = f"{ACCOUNT}/workspaces/{workspace.id}/permissionassignments"
    permissions = {"permissions": [pick(("USER", "ADMIN"))]}
    metastore = f"{ACCOUNT}/metastores/{metastore_id}"
    credential = {"credential_info": {"name": "c", "aws_iam_role": {"role_arn": "arn:aws:iam::123456789012:role/r"}}}
    secrets = f"{ACCOUNT}/servicePrincipals/{principal.id}/credentials/secrets"
    rule_set = f"accounts/any/groups/{principal.id}/ruleSets/default"
    rule_sets = "/api/2.0/preview/accounts/access-control/rule-sets"
    rule = {"role": "roles/group.manager", "principals": [f"users/{pick(NAMES)}"]}
    return workspace, [
        *[("POST", scim, document)] * 4,
        *[("PATCH", f"{scim}/{principal.id}", {"Operations": [operation]})] * 4,
        *[("PUT", f"{assignments}/principals/{principal.id}", permissions)] * 3,
        ("PUT", f"{scim}/{principal.id}", document),
        ("DELETE", f"{scim}/{principal.id}", {}),
        ("GET", scim, {"filter": f'members.value eq "{member.id}" or active pr', "sortBy": "name.givenName"}),
        ("GET", assignments, {}),
        ("DELETE", f"{assignments}/principals/{principal.id}", {}),
        (
            "POST",
            "/api/2.0/preview/permissionassignments",
            {"permission_assignments": [{"group_name": pick(NAMES)} | permissions]},
        ),
        ("POST", f"{ACCOUNT}/metastores", {"metastore_info": {"name": pick(NAMES), "storage_root": "s3://b"}}),
        ("PUT", metastore, {"metastore_info": {"owner": pick(NAMES), "delta_sharing_scope": "INTERNAL"}}),
        ("PATCH", f"{CATALOG}/metastores/{metastore_id}", {"new_name": pick(NAMES)}),
        ("DELETE", metastore, {"force": pick((True, False))}),
        ("POST", f"{metastore}/storage-credentials", credential),
        ("PUT", f"{metastore}/storage-credentials/c", credential),
        ("PUT", f"{CATALOG}/workspaces/{workspace.id}/metastore", {"metastore_id": metastore_id}),
        ("PUT", f"{ACCOUNT}/workspaces/{workspace.id}/metastores/{metastore_id}", {"metastore_assignment": {}}),
        ("POST", f"{CATALOG}/catalogs", {"name": "sales"}),
        ("POST", secrets, {"lifetime": "60s"}),
        ("GET", secrets, {"page_size": 1}),
        ("PUT", rule_sets, {"name": rule_set, "rule_set": {"name": rule_set, "etag": "e", "grant_rules": [rule]}}),
        ("POST", "/api/2.0/token-management/on-behalf-of/tokens", {"application_id": pick(NAMES)}),
        ("GET", "/api/2.0/token-management/tokens", {"created_by_username": pick(NAMES)}),
    ]


def assert_consistent(account):
    in_account = account.identity.directory
    for identity in (account.identity, *(workspace.identity for workspace in account.workspaces.values())):
        directory = identity.directory
        for principal in directory.all():
            document = directory.document(principal)
            assert directory.named(directory.name_of(principal)) == principal
            assert in_account.with_id(principal.id) or document["meta"] == {"resourceType": "WorkspaceGroup"}
            for member_id in directory.member_ids(principal.id):
                assert principal.id in directory.group_ids_of(member_id) and directory.with_id(member_id)


def spoil(fake, chance, count):
    fake.account.existing_workspace("dev")
    for _ in range(count):
        workspace, candidates = requests_about(fake.account, chance)
        method, path, body = chance.choice(candidates)
        if chance.random() < 0.3:
            body = spoiled_document(body, chance)
        host = fake.account if path.startswith(ACCOUNT) else workspace
        client = create_app(host).test_client()
        reply = client.open(path, method=method, data=json.dumps(body), headers={"Authorization": "Bearer any"})
        assert reply.status_code < 500, (method, path, body, fake.journal.problems)
        assert_consistent(fake.account)


def test_the_account_stays_consistent(chance, effort):
    for _ in range(effort(10, 300)):
        spoil(FakeDatabricks(TEAM), chance, 300)


def test_all_that_the_account_holds_is_stored(tmp_path, chance, effort):
    with KeptFake(tmp_path, TEAM) as fake:
        for _ in range(effort(3, 50)):
            spoil(fake, chance, 150)
            before = fake.account.inventory()
            fake.restart()
            assert fake.account.inventory() == before
