"""Methods that open the model."""
