"""From an utterance to a query."""
