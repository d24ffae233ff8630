"""What an answer can be rated for, and how that is asked."""

ASPECTS = {"correctness": "Correct?", "helpfulness": "Helpful?", "satisfaction": "Satisfied?"}
