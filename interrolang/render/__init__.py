"""The one place where blocks become text, colour or markup."""
