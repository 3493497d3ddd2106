"""The textbook models: multinomial, Bernoulli, complement and log1p, with four smoothers."""
