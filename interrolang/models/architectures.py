"""Where the parts of each architecture are, by its `model_type`."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Architecture:
    """`layers` is a path from the base model. The others are paths from a layer."""

    layers: str
    value: str
    heads_out: str
    """Reads the heads' outputs, side by side."""
    first_norm: str
    neurons_in: str
    neurons_out: str
    """Reads the neurons' activations."""
    second_norm: str
    activation: str
    """The name of its setting in the config."""


_BERT = Architecture(
    "encoder.layer",
    "attention.self.value",
    "attention.output.dense",
    "attention.output.LayerNorm",
    "intermediate.dense",
    "output.dense",
    "output.LayerNorm",
    "hidden_act",
)
_DISTILBERT = Architecture(
    "transformer.layer",
    "attention.v_lin",
    "attention.out_lin",
    "sa_layer_norm",
    "ffn.lin1",
    "ffn.lin2",
    "output_layer_norm",
    "activation",
)
ARCHITECTURES = {"bert": _BERT, "roberta": _BERT, "xlm-roberta": _BERT, "distilbert": _DISTILBERT}
