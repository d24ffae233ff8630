"""What the attribution methods are called in a sentence."""

from typing import get_args

from interrolang.methods.attribution.scoring import Method

METHOD_NAMES: dict[str, str] = {method: method.replace("_", " ") for method in get_args(Method)} | {
    "input_x_gradient": "input × gradient",
    "smoothgrad": "SmoothGrad",
    "deeplift": "DeepLIFT",
    "lime": "LIME",
    "shap": "SHAP",
}
