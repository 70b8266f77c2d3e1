"""Estimators, splitters and searches, as the libraries that follow scikit-learn share them."""
