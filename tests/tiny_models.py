"""Untrained models of each architecture, small enough to test against slow references."""

import torch
import transformers

ENCODER = {
    "hidden_size": 32,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
    "intermediate_size": 32,
    "initializer_range": 0.2,
}
BART = {
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 1,
    "encoder_ffn_dim": 32,
    "decoder_ffn_dim": 32,
    "init_std": 0.2,
}
ARCHITECTURES = {
    "bert": ("google-bert/bert-base-uncased", {**ENCODER, "max_position_embeddings": 64}),
    "roberta": ("FacebookAI/roberta-base", {**ENCODER, "max_position_embeddings": 66}),
    "bart": ("facebook/bart-large-mnli", {**BART, "max_position_embeddings": 64, "scale_embedding": True}),
    "t5": ("google-t5/t5-small", {"d_model": 32, "d_kv": 8, "d_ff": 32, "num_layers": 1, "decoder_start_token_id": 0}),
    "gpt2": (
        "openai-community/gpt2",
        {"n_embd": 32, "n_layer": 2, "n_head": 2, "n_positions": 64, "initializer_range": 0.2},
    ),
}


def tiny(kind, classes=3, **overrides):
    name, sizes = ARCHITECTURES[kind]
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=len(tokenizer), num_labels=classes, **(sizes | overrides)
    )
    torch.manual_seed(0)
    return transformers.AutoModelForSequenceClassification.from_config(config).eval(), tokenizer
