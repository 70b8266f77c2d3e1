"""Findings while code is written: a language server, and an extension for IPython kernels."""
