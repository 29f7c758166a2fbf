"""The one training loop, and the Recipe interface through which it sees a model."""
