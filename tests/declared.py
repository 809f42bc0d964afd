"""This module calls a declared resource by its declaration alone, so that one test can cover them all."""

from copy import deepcopy
from fnmatch import fnmatchcase
from urllib.parse import quote, urlencode

from declared_index import all_declarations
from fake_databricks.api.http.hosts import is_account_path
from fake_databricks.core.operations import PLACEHOLDER, table_of
from fake_databricks.resources.declaration import Resource, Scope
from fake_databricks.resources.registry import resource_of
from fake_databricks.resources.schema import MASK_ARGUMENTS, envelope_of, operations_of, schema_of
from support import Api

SERVICES = [service for _, service in all_declarations()]
RESOURCES = [service for service in SERVICES if isinstance(service, Resource)]
WITH_A_LIFE_CYCLE = [resource for resource in RESOURCES if resource.methods.create]


def name_of(service):
    return service.name


def services_of(workspace, service):
    owners = {Scope.WORKSPACE: workspace, Scope.METASTORE: workspace.hosted_metastore, Scope.ACCOUNT: workspace.account}
    return owners[service.scope].services


def operation_of(resource, role):
    method = getattr(resource.methods, role)
    return operations_of(resource)[method] if method else None


def furnish(fake):
    """Makes what an example may name beside its references: `main.default.orders`, with the columns `id` and `note`."""
    Api(fake).sql("CREATE TABLE main.default.orders (id BIGINT NOT NULL PRIMARY KEY, note STRING)")
    # Examples of the account name these two by their ids.
    Api(fake)("POST /api/2.0/preview/scim/v2/ServicePrincipals", {"displayName": "deployer"})
    fake.account.existing_workspace("standby")


def all_that_is_held(fake):
    account = fake.account
    owners = [account, *account.workspaces.values(), *account.metastores]
    collections = [collection for owner in owners for collection in owner.services.collections.values()]
    documents = {(each, key): deepcopy(each.get(key)) for each in collections for key in each.ids_with_trashed()}
    trees = [hosted.metastore.tree for hosted in account.metastores]
    securables = [each for tree in trees for each in (tree.root, *tree.descendants(tree.root))]
    return documents, securables, account.inventory()


def send_operation(fake, service, operation, values, query=None, **options):
    """`values` fill the path, in order. One that lacks the form of its argument is put into each gap of that form."""
    remaining = iter(values)

    def fill(placeholder):
        value = "any-account" if placeholder[1] == "account_id" else str(next(remaining))
        form = service.path_forms.get(placeholder[1], "*")
        return quote(value if fnmatchcase(value, form) else form.replace("*", value))

    path = PLACEHOLDER.sub(fill, operation.path)
    api = Api(fake, url=fake.account_url if is_account_path(path) else None)
    return api.send(f"{operation.method} {path}?{urlencode(query or {})}", **options)


class DeclaredApi:
    """This client sends a resource's standard operations as the SDK's table describes them."""

    def __init__(self, fake, resource):
        self.fake = fake
        self.resource = resource
        self.services = services_of(fake.workspace, resource)
        self.collection = self.services[resource.name]
        self.parent = None
        """The path of the example's parent, if the resource is named by a path. `example` makes that parent."""

    def operation(self, role):
        return operation_of(self.resource, role)

    def example(self):
        """Gives the example's document, and first makes the resources that it needs."""
        resource = self.resource
        document = dict(resource.example.document)
        for name in resource.example.needs:
            other = DeclaredApi(self.fake, resource_of(name))
            other.create(other.example())
        needed = {*resource.id.within, *resource.required, *self.operation("create").required}
        for field, reference in resource.references.items():
            if field in needed and field not in document:
                other = DeclaredApi(self.fake, resource_of(reference.resource))
                other_id = next(iter(other.collection.ids()), None) or other.create(other.example())
                document[field] = other.collection.get(other_id)[other.resource.id.field]
        self.parent = document.get("parent")
        return document

    def create(self, document):
        """Returns the new document's id."""
        before = set(self.collection.ids())
        parents = [document[field] for field in self.resource.id.within]
        response = self.send("create", [*parents, document.get(self.resource.id.field)], document)
        assert response.status == 200, response.data
        [document_id] = set(self.collection.ids()) - before
        if self.resource.id.form != "given" and self.operation("create").reply:
            assert str(self.address(document_id)[-1]) in response.data.decode(), "the reply lacks the new id"
        return document_id

    def address(self, document_id):
        document = self.collection.get(document_id)
        return [document[field] for field in (*self.resource.id.within, self.resource.id.field)]

    def read(self, address):
        """Gives a document as a get shows it, or else the listing."""
        if not self.operation("get"):
            [document] = self.listed(address[:-1])
            return document
        response = self.send("get", address)
        assert response.status == 200, response.data
        envelope = envelope_of(self.resource, table_of(self.resource.sdk).fields_of(self.operation("get").reply))
        return response.json()[envelope] if envelope else response.json()

    def listed(self, parents):
        response = self.send("list", parents, **self.resource.example.listed_by)
        assert response.status == 200, response.data
        list_key = self.operation("list").list_key
        return response.json().get(list_key, []) if list_key else response.json()

    def update(self, address, whole, change, mask=None):
        operation = self.operation("update")
        sendable = {
            name: value for name, value in (whole | change).items() if name in schema_of(self.resource).on_update
        }
        masks = {name: mask or ",".join(change) for name in MASK_ARGUMENTS if name in operation.arguments}
        return self.send("update", address, sendable, **masks)

    def send(self, role, address, document=None, **options):
        resource = self.resource
        operation = self.operation(role)
        if operation.path_arguments == ["parent"]:
            address = [self.parent]
        in_path = [name for name in operation.path_arguments if name != "account_id"]
        by_name = list(zip((*resource.id.within, resource.id.field), address, strict=False))[len(in_path) :]
        arguments = {name: value for name, value in by_name if value is not None and name in operation.arguments}
        envelope = envelope_of(resource, operation.arguments)
        arguments |= options | ({envelope: document} if envelope else document or {})
        query = {name: value for name, value in arguments.items() if name in operation.in_query}
        body = {name: value for name, value in arguments.items() if name not in query}
        return send_operation(self.fake, resource, operation, address, query, json=body or None)
