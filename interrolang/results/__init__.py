"""What a store holds, as tables, a report and a replay."""
