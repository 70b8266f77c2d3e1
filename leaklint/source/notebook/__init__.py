"""The `.ipynb` format: its code cells, and writing changed cells back into its bytes."""
