"""The demo data and the presets."""
