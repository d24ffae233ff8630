"""What is logged about the model and the data, so that a result can be traced to them."""

from importlib.metadata import version
from typing import Any

from interrolang.workspace import Workspace


def provenance(workspace: Workspace) -> dict[str, Any]:
    return {
        "model": workspace.model_name,
        "model_revision": workspace.model.revision,
        "classes": list(workspace.model.classes),
        "data": workspace.data_name,
        "data_hash": workspace.data.content_hash,
        "interrolang_version": version("interrolang"),
    }
