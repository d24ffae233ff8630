"""Facts that a model's own card (its README.md) records."""

import re
from pathlib import Path

from huggingface_hub import ModelCard, hf_hub_download

_SETTINGS = {
    "lr": "learning[_ ]rate",
    "epochs": "(?:num_)?(?:train_)?epochs",
    "optimizer": "optimi[sz]er",
    "loss": "loss[_ ]function",
    "trained_on": "training_data",
    "scores": "scores",
}
_METADATA = {"license": "license", "language": "language", "trained_on": "datasets", "base_model": "base_model"}


def recorded_facts(name_or_folder: str) -> dict[str, str]:
    if not name_or_folder:
        return {}
    try:
        local = Path(name_or_folder)
        path = local / "README.md" if local.is_dir() else Path(hf_hub_download(name_or_folder, "README.md"))
        card = ModelCard(path.read_text(encoding="utf-8"), ignore_metadata_errors=True)
    except Exception:  # noqa: BLE001
        return {"card": "none could be read"}
    facts = {}
    for fact, key in _METADATA.items():
        if value := card.data.get(key):
            facts[fact] = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    for fact, pattern in _SETTINGS.items():
        values = set(re.findall(rf"^\s*[-*]\s*`?{pattern}`?\s*[:=]\s*(\S.*?)\s*$", card.text, re.M | re.I))
        # Several values belong to several training runs, and nothing says which is this model's.
        if len(values) == 1:
            facts[fact] = values.pop()
    return facts
