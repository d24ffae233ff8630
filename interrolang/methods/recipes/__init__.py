"""TextAttack's recipes, run by TextAttack itself."""
