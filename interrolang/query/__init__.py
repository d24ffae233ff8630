"""The query language: which texts, then what to do with them."""
