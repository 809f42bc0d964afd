import io

import pytest
from databricks.sdk.service.workspace import ImportFormat


@pytest.fixture
def upload(client):
    def upload(files):
        for path, text in files.items():
            client.workspace.mkdirs(path.rpartition("/")[0])
            client.workspace.upload(path, io.BytesIO(text.encode()), format=ImportFormat.RAW, overwrite=True)

    return upload
