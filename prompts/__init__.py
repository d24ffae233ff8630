"""Example utterances and the glossary."""
