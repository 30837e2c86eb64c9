"""The jobs that users run, each one function with its settings."""
