"""User studies, from a script to a report."""
