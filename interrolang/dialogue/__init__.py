"""What a conversation remembers, and how a turn is answered."""
