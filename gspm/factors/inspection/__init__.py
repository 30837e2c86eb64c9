"""Open and judge the inputs, and plan their factors, before any heavy work."""
