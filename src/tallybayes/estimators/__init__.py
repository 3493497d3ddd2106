"""scikit-learn's conventions, as thin layers over the plain models."""
