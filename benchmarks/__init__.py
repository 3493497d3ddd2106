"""tallybayes beside its peers. ``make benchmark`` prints the tables of docs/benchmarks.md."""
