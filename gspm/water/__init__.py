"""Water quality: indices, lags, wavelets, input selection and sensitivity."""
