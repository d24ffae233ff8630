"""Every size past which input is refused. docs/limits.md lists them."""

UTTERANCE_CHARACTERS = 50_000
TEXT_CHARACTERS = 1_000_000
FILE_BYTES = 2_000_000_000
QUERY_NESTING = 50
STEPS_IN_A_TURN = 20
TOP = 1_000
TEXTS_EXAMINED = 1_000
