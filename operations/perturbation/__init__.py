"""The Perturbation operations."""
