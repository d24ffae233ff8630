"""The second parser: a few-shot language model whose output is held to the grammar."""
