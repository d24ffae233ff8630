"""The log of studies and chats, in SQLite or PostgreSQL."""
