"""What every model from Hugging Face shares: the device, and how a failure to load is told."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from interrolang.errors import InterroLangError, SetupError, first_line
from interrolang.progress import report

# Loading changes torch's global defaults for a moment.
_one_at_a_time = threading.RLock()


def best_device() -> str:
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def ready(model: Any) -> Any:
    """A helper model, set up to run."""
    from interrolang.models.speedups import frozen_for_speed

    return frozen_for_speed(model, best_device())


@contextmanager
def offline_if_unreachable(name: str) -> Iterator[None]:
    """Without a network, the Hub's client would retry each file for 25 seconds before it takes the copy on disk."""
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE or Path(name).is_dir() or _hub_answers():
        yield
        return
    with _one_at_a_time:
        constants.HF_HUB_OFFLINE = True
        try:
            yield
        finally:
            constants.HF_HUB_OFFLINE = False


def _hub_answers() -> bool:
    from huggingface_hub import constants, get_session

    try:
        get_session().head(constants.ENDPOINT, timeout=constants.HF_HUB_ETAG_TIMEOUT, follow_redirects=False)
    except Exception:  # noqa: BLE001  The client's versions raise the errors of different libraries.
        return False
    return True


@contextmanager
def loading(name: str, role: str) -> Iterator[None]:
    report(f"Loading the {role} (the first use downloads it)")
    try:
        with _one_at_a_time, offline_if_unreachable(name):
            yield
    except InterroLangError:
        raise
    except Exception as error:
        if "trust_remote_code" in str(error):
            raise SetupError(
                f"The {role} {name} needs to run code of its own, which is never trusted by default. "
                "If you trust it, load the model in Python and pass it to Agent."
            ) from error
        raise SetupError(
            f"Could not load the {role} {name}. Check the name or folder and, for a first download, "
            f"the network. The cause: {first_line(error)}"
        ) from error
