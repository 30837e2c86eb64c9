"""The regression and forecasting studies, and the steps that they share."""
