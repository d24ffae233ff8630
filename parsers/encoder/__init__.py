"""The default parser: a small fine-tuned encoder that names the operation and tags the words."""
