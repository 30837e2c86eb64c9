"""Class breaks, screening, and the transformers that code factors for models."""
